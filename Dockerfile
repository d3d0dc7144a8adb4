FROM python:3.15-slim

COPY . /src
RUN pip install --no-cache-dir /src \
    && rm -r /src \
    && useradd --create-home --uid 1000 clusterlab \
    && install -d -m 700 -o clusterlab /links

USER clusterlab
ENV CLUSTERLAB_STORE=/links STREAMLIT_SERVER_HEADLESS=true
# For its welcome message, Streamlit would ask a web service for the machine's address.
ENV STREAMLIT_LOGGER_HIDE_WELCOME_MESSAGE=true
VOLUME /links
EXPOSE 8501
CMD ["clusterlab", "--host", "0.0.0.0", "--port", "8501"]
