const dark = matchMedia("screen and (prefers-color-scheme: dark)");
const charts = [...document.querySelectorAll(".chart")];
const PRINT_WIDTH = 696;

function styled(chart, onDark, more) {
  const { data, layout } = JSON.parse(chart.dataset.figure);
  const axis = { gridcolor: onDark ? "#26323e" : "#e8edf2" };
  const paper = onDark ? "#10161d" : "#fff";
  const font = { family: "system-ui, sans-serif", size: 12, color: onDark ? "#e6ecf2" : "#1b2733" };
  const template = { layout: { font, paper_bgcolor: paper, plot_bgcolor: paper, xaxis: axis, yaxis: axis } };
  const config = {
    displaylogo: false,
    responsive: true,
    modeBarButtonsToRemove: ["sendChartToCloud", "toImage", "select2d", "lasso2d"],
  };
  return { data, layout: { ...layout, template, ...more }, config };
}

function draw(onDark, more) {
  for (const chart of charts) {
    const figure = styled(chart, onDark, more);
    chart.style.height = `${figure.layout.height}px`;
    Plotly.newPlot(chart, figure);
  }
}

for (const button of document.querySelectorAll("button[data-format]")) {
  const chart = button.closest("figure").querySelector(".chart");
  const { format } = button.dataset;
  button.onclick = () => {
    const figure = styled(chart, false);
    const size = { width: PRINT_WIDTH, height: figure.layout.height, scale: format === "png" ? 3 : 1 };
    Plotly.downloadImage(figure, { format, filename: chart.ariaLabel, ...size });
  };
}

let printing = false;
draw(dark.matches);
dark.addEventListener("change", () => printing || draw(dark.matches));
addEventListener("beforeprint", () => {
  printing = true;
  draw(false, { width: PRINT_WIDTH });
});
addEventListener("afterprint", () => {
  printing = false;
  draw(dark.matches);
});
