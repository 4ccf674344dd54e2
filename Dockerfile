# Any image whose python3 is 3.11 or later, with venv, pip and CA certificates.
ARG BASE_IMAGE=python:3.11-slim

FROM ${BASE_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY cron cron
COPY reporter reporter
COPY templates templates
# A read-only root cannot cache bytecode, so every run would compile its imports again.
# Unchecked hashes stay valid when a builder resets the files' times.
RUN python3 -m venv --without-pip /opt/drift-reporter \
    && python3 -m pip --python /opt/drift-reporter/bin/python install --no-compile \
        --constraint constraints.txt '.[apprise,aws,diff,github]' \
    && python3 -m compileall -q -j 0 --invalidation-mode unchecked-hash /opt/drift-reporter/lib

FROM ${BASE_IMAGE}
LABEL org.opencontainers.image.title="drift-reporter" \
      org.opencontainers.image.description="Alerts when Argo CD or Flux stops converging on Git"
# The official Python images ship their standard library without bytecode.
RUN python3 -m compileall -q -j 0 -x '/(site-packages|tests?|idlelib|lib2to3)/' \
        "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
COPY --from=build /opt/drift-reporter /opt/drift-reporter
ENV PATH=/opt/drift-reporter/bin:$PATH PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1 HOME=/tmp
# A number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["drift-reporter"]
CMD ["run"]
