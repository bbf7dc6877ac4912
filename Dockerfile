FROM python:3.12-slim AS build
COPY . /source
RUN python -m venv /opt/tieflow && /opt/tieflow/bin/pip install --no-cache-dir /source

FROM python:3.12-slim
COPY --from=build /opt/tieflow /opt/tieflow
RUN useradd --create-home tieflow
USER tieflow
WORKDIR /home/tieflow
ENV PATH=/opt/tieflow/bin:$PATH NUMBA_CACHE_DIR=/home/tieflow/.cache/numba
ENTRYPOINT ["tieflow"]
CMD ["--help"]
