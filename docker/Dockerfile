# Build from the repository's root: docker build -f docker/Dockerfile -t semfeat-os .
FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir "uv>=0.8,<1" && python -m venv /opt/semfeat
WORKDIR /source
COPY pyproject.toml README.md LICENSE NOTICE ./
COPY semfeat_os semfeat_os
COPY index_templates index_templates
COPY ingest/sample ingest/sample
RUN uv pip install --no-cache --compile-bytecode --python /opt/semfeat/bin/python .

FROM python:3.11-slim-bookworm
COPY --from=build /opt/semfeat /opt/semfeat
RUN useradd --uid 1000 --create-home --home-dir /data semfeat
ENV PATH=/opt/semfeat/bin:$PATH SEMFEAT_HOME=/data
USER 1000
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["semfeat"]
CMD ["serve", "--host", "0.0.0.0"]
