"""The `.clusterlab` document, version 2. These fields are the format, and nothing else is written.

It imports nothing of Clusterlab's, so no change to another class can change it. If a class renames a field,
follow it here and keep the old name as the field's `alias`. Any other change needs a migration.
"""

from datetime import date
from typing import Annotated, Any, Literal

import numpy as np
import polars as pl
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PlainSerializer,
    PlainValidator,
    PositiveFloat,
)

VERSION = 2


def _entry(kind: type, dtypes: str = "") -> PlainValidator:
    """A field whose content is another entry of the archive, which pydantic is given as its context."""

    def validate(value: Any, info: Any) -> Any:
        content = value if isinstance(value, kind) else info.context.fetch(value, kind)
        if isinstance(content, np.ndarray) and content.dtype.kind not in dtypes:
            raise ValueError("an array holds the wrong kind of number")
        return content

    return PlainValidator(validate)


_STORED = PlainSerializer(lambda content, info: info.context.store(content))
Floats = Annotated[Any, _entry(np.ndarray, "f"), _STORED]
Ints = Annotated[Any, _entry(np.ndarray, "iu"), _STORED]
Flags = Annotated[Any, _entry(np.ndarray, "b"), _STORED]
Bytes = Annotated[Any, _entry(bytes), _STORED]
Frame = Annotated[Any, _entry(pl.DataFrame), _STORED]  # its columns are named by position: "0", "1"
Finite = Annotated[float, Field(allow_inf_nan=False)]
Value = bool | int | float | str
Texts = tuple[str, ...]
Separator = Annotated[str, Field(min_length=1, max_length=1)]
Levels = tuple[tuple[float, str], ...]
ColumnType = Literal[
    "box",
    "yes/no",
    "latitude",
    "longitude",
    "compass",
    "time",
    "duration",
    "hours",
    "brackets",
    "ordered",
    "number",
    "date",
    "ticks",
    "category",
    "text",
]
Role = Literal["feature", "identifier", "class", "error", "describe", "ignored"]
VerdictKind = Literal["distinct", "slices", "none"]
Family = Literal["kmeans", "mixture", "shapes", "classes", "errors"]


class Part(BaseModel):
    # JSON has no infinity and no NaN, so they are written as text.
    model_config = ConfigDict(
        extra="forbid",
        from_attributes=True,
        validate_by_name=True,
        serialize_by_alias=True,
        ser_json_inf_nan="strings",
        defer_build=True,
    )


# The user's choices. Their defaults let an address leave them out.


class SavedForm(Part):
    type: ColumnType | None = None
    decimal: Literal[".", ","] | None = None
    order: Texts = ()
    period: Annotated[Finite, Field(ge=0)] | None = None
    scale: tuple[Finite, ...] = ()
    separator: Separator | None = None


class SavedReadOptions(Part):
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    header_row: NonNegativeInt | None = None
    sheet: str | None = None
    day_first: bool | None = None
    forms: dict[str, SavedForm] = {}
    edition: Literal[1, 2] = 2


class SavedPreparation(Part):
    roles: dict[str, Role] = {}
    error_of: dict[str, str] = {}
    error_kind: Literal["sd", "se", "ci95"] = "sd"
    use_errors: bool = True
    scale: Literal["zscore", "minmax", "robust", "none"] = "zscore"
    logs: dict[str, bool] = {}
    weights: dict[str, float] = {}
    gaps: Literal["fill", "drop"] = "fill"
    missing_codes: bool = True
    tame_extremes: bool = True
    reduce: bool = False
    group_by: str | None = None
    group_cut: str | None = None
    group_as: Literal["replicates", "samples"] = "replicates"
    sample_weight: str | None = None
    keep_hidden: bool = False
    shared_unit: bool | None = None


class SavedReshape(Part):
    one_row_per: str | None = None
    summaries: Texts = ()
    spread: str | None = None
    as_of: str | None = None
    transpose: bool = False
    most_variable: NonNegativeInt | None = None
    log_values: bool | None = None
    scale_rows: bool | None = None


class SavedRecipe(Part):
    reading: SavedReadOptions = SavedReadOptions()
    preparation: SavedPreparation = SavedPreparation()
    method: str = "auto"
    parameters: dict[str, Value] = {}
    seed: NonNegativeInt = 0
    marked: dict[str, tuple[int, ...]] = {}
    reshape: SavedReshape = SavedReshape()


# The model: how a table becomes a matrix, and how a row of that gets its cluster.


class SavedReshaped(Part):
    asked: SavedReshape
    n_lines: int
    n_fields: int
    noun: str
    key: str | None
    carried: Texts
    levels: Texts
    kept: Texts
    log_knee: Annotated[Finite, Field(gt=0)] | None
    n_days: Finite | None
    steps: Texts


class SavedFences(Part):
    low_fence: float
    low_edge: float
    high_edge: float
    high_fence: float


class SavedErrorSource(Part):
    columns: Texts
    are_bounds: bool
    in_percent: bool
    divisor: PositiveFloat
    typical: float


class SavedNumberEncoder(Part):
    kind: Literal["number"]
    column: str
    name: str
    fill: Finite
    is_date: bool
    two_valued: bool
    upper_column: str | None
    fences: SavedFences | None
    log_knee: float | None
    center: Finite
    spread: Annotated[Finite, Field(gt=0)]
    weight: Annotated[Finite, Field(gt=0)]
    errors: SavedErrorSource | None


class SavedCategoryEncoder(Part):
    kind: Literal["category"]
    column: str
    levels: Texts
    shares: Annotated[tuple[Finite, ...], Field(max_length=200)]
    rare_levels: Texts | None
    height: Finite
    separator: Separator | None = None


class SavedAngleEncoder(Part):
    kind: Literal["angle"]
    column: str
    period: Annotated[Finite, Field(gt=0)]
    lowest: Finite
    latitude: str | None
    center: tuple[Finite, ...]
    spread: Annotated[Finite, Field(gt=0)]


class SavedGrouping(Part):
    group_by: str
    group_cut: str | None
    group_as: Literal["replicates", "samples"]
    sample_weight: str | None
    n_objects: int


class SavedImputer(Part):
    columns: Ints
    means: Floats
    units: Floats
    loadings: Floats


class SavedFittedPreparation(Part):
    encoders: tuple[
        Annotated[SavedNumberEncoder | SavedCategoryEncoder | SavedAngleEncoder, Field(discriminator="kind")],
        ...,
    ]
    roles: tuple[tuple[str, Role], ...]
    missing_codes: tuple[tuple[str, tuple[float, ...]], ...]
    gaps: Literal["fill", "drop"]
    grouping: SavedGrouping | None
    has_errors: bool
    reading_variances: tuple[float, ...]
    keep_hidden: bool = False
    shared_unit: bool = False
    imputer: SavedImputer | None = None


class SavedNearestCenter(Part):
    kind: Literal["nearest_center"]
    centers: Floats


class SavedFuzzyRule(Part):
    kind: Literal["fuzzy"]
    centers: Floats
    m: float
    suppression: float
    beta: float


class SavedExpectedFuzzyRule(Part):
    kind: Literal["expected_fuzzy"]
    inner: SavedFuzzyRule
    center_spreads: Floats | None = None


class SavedGaussians(Part):
    kind: Literal["gaussians"]
    origin: Floats
    unit: Floats
    weights: Floats
    means: Floats
    covariances: Floats


class SavedErrorMixture(Part):
    kind: Literal["error_mixture"]
    shares: Floats
    means: Floats
    variances: Floats
    heavy_tails: bool
    ignored: Flags | None = None
    ceilings: Annotated[float | Floats, Field(union_mode="left_to_right")] = np.inf


class SavedLatentClasses(Part):
    kind: Literal["latent_classes"]
    columns: Ints
    lows: Floats
    highs: Floats
    numbers: Ints
    origin: Floats
    unit: Floats
    coefficients: Floats


class SavedNearestRow(Part):
    kind: Literal["nearest_row"]
    rows: Floats
    labels: Ints
    reach: Annotated[float | Floats, Field(union_mode="left_to_right")] | None


class SavedProjected(Part):
    kind: Literal["projected"]
    origin: Floats
    axes: Floats
    inner: SavedRule


class SavedClipped(Part):
    kind: Literal["clipped"]
    low: Floats
    high: Floats
    inner: SavedRule


class SavedWarped(Part):
    kind: Literal["warped"]
    columns: Ints
    pivots: Floats
    widths: Floats
    inner: SavedRule


SavedRule = Annotated[
    SavedNearestCenter
    | SavedFuzzyRule
    | SavedExpectedFuzzyRule
    | SavedGaussians
    | SavedErrorMixture
    | SavedLatentClasses
    | SavedNearestRow
    | SavedProjected
    | SavedClipped
    | SavedWarped,
    Field(discriminator="kind"),
]


class SavedReach(Part):
    scales: Floats
    centers: Floats
    radii: Floats
    most_clipped: float


class SavedModel(Part):
    fitted: SavedFittedPreparation
    rule: SavedRule
    reach: SavedReach
    n_clusters: int
    has_memberships: bool
    boundary_width: float | None
    overrides: SavedReadOptions
    decided: SavedReadOptions
    agreement: Annotated[float, Field(ge=0, le=1)] | None
    reshaped: SavedReshaped | None = None


# What is told about the clusters.


class SavedVerdict(Part):
    kind: VerdictKind
    headline: str
    meaning: str
    choice: str
    cautions: Texts


class SavedRuleOfThumb(Part):
    text: str
    precision: float
    coverage: float


class SavedFact(Part):
    mark: str
    column: str
    own: str
    overall: str
    is_feature: bool


class SavedCard(Part):
    share: float
    sentence: str
    stability: float
    rule: SavedRuleOfThumb | None
    typical: Texts
    facts: tuple[SavedFact, ...] = ()


class SavedNumberProfile(Part):
    column: str
    unit: str | None
    is_feature: bool
    separation: float
    contrasts: tuple[float, ...]
    mean: float
    median: float
    spread: float
    means: tuple[float | None, ...]
    medians: tuple[float | None, ...]
    type: ColumnType = "number"
    levels: Levels = ()
    wraps: bool = False
    counts: tuple[NonNegativeInt, ...] = ()
    place: Finite | None = None
    spreads: tuple[float | None, ...] = ()
    answers: Texts = ()
    tallies: tuple[tuple[NonNegativeInt, ...], ...] = ()


class SavedCategoryProfile(Part):
    column: str
    is_feature: bool
    separation: float
    levels: Texts
    overall: tuple[float, ...]
    shares: tuple[tuple[float, ...], ...]
    separator: Separator | None = None


class SavedBubbles(Part):
    titles: tuple[str, str]
    log_axes: tuple[bool, bool]
    marks: tuple[tuple[NonNegativeInt, Annotated[int, Field(gt=0)], float, float], ...]


class SavedLevel(Part):
    n_clusters: Annotated[int, Field(gt=0)]
    family: Family
    verdict: VerdictKind
    stability: tuple[float, ...]
    relation: Literal["coarser", "default", "finer"]


class SavedSummary(Part):
    source: str
    made: date
    release: str
    n_rows: int
    n_noise: NonNegativeInt
    n_left_out: NonNegativeInt
    sizes: tuple[NonNegativeInt, ...]
    verdict: SavedVerdict
    suggested_names: Texts
    given_names: dict[NonNegativeInt, str]
    cards: tuple[SavedCard, ...]
    numbers: tuple[SavedNumberProfile, ...]
    categories: tuple[SavedCategoryProfile, ...]
    bubbles: SavedBubbles
    receipt: Texts
    steps: Texts
    methods: str
    levels: Annotated[tuple[SavedLevel, ...], Field(max_length=6)] = ()
    recipe: SavedRecipe | None
    model: SavedModel | None


# The data, as they were read, and every result that is about their rows.


class SavedColumn(Part):
    name: str
    kind: Literal["number", "category", "date", "text", "empty"]
    reading: str
    unit: str | None
    code_like: bool
    n_not_understood: int
    not_understood: tuple[tuple[int, str], ...]
    form: SavedForm
    levels: Levels
    is_hidden: bool
    is_index: bool
    role: Literal["identifier", "feature", "matrix", "describe", "carried"] | None = None


class SavedSetAside(Part):
    first_line: int
    last_line: int
    reason: str
    text: str


class SavedTable(Part):
    columns: tuple[SavedColumn, ...]
    cells: Frame  # as typed
    values: Frame | None  # of the columns whose cells are not simply their text, or plain numbers
    errors: Frame | None
    options: SavedReadOptions
    sheets: Texts
    set_aside: tuple[SavedSetAside, ...]
    notes: Texts
    hidden_rows: tuple[NonNegativeInt, ...]


class SavedAssignment(Part):
    role: Role
    reason: str
    error_of: str | None
    is_code: bool
    are_bounds: bool


class SavedStep(Part):
    text: str
    undo: SavedPreparation | None
    is_about_errors: bool = False


class SavedClustering(Part):
    """Its rule is the model's. The last four fields are the automatic answer's."""

    labels: Ints
    centers: Floats
    objective: float
    n_iter: int
    converged: bool
    memberships: Floats | None
    boundary: Flags | None
    feature_weights: Floats | None
    importance: Floats | None
    classes: Ints | None
    contradicted: Flags | None
    merges: Floats | None
    history: Floats | None
    center_history: Floats | None
    sample_size: int | None
    chosen: dict[str, float]
    caveats: tuple[Literal["collapsed", "cycled", "few_labels", "most_clusters"], ...]
    verdict: VerdictKind | None = None
    family: Family | None = None
    reason: str | None = None
    stability: Floats | None = None


class SavedClasses(Part):
    codes: Ints
    names: Texts


class SavedData(Part):
    file: Bytes  # as it was given
    table: SavedTable | None  # version 1 stored none
    roles: dict[str, SavedAssignment]
    steps: tuple[SavedStep, ...]
    method: str
    parameters: dict[str, Value]
    clustering: SavedClustering
    seconds: float
    given: SavedClasses | None


class Document(Part):
    format: Literal["clusterlab"] = "clusterlab"
    version: int = VERSION
    summary: SavedSummary
    data: SavedData | None
