# Build from the repository's root:  docker build -f deploy/Dockerfile -t lipline .
FROM python:3.12-slim AS build

RUN python -m venv /opt/lipline/venv
ENV PATH=/opt/lipline/venv/bin:$PATH
COPY . /source
RUN pip install --no-cache-dir "/source[postgres,remote]"
# numba trusts its cache only while the sources keep their exact times, and image layers round those.
RUN package=$(python -c "import sysconfig; print(sysconfig.get_path('purelib'))")/lipline \
    && find "$package" -name '*.py' -exec touch -d 2020-01-01 {} + \
    && python -m compileall -q "$package"
# With "full", the build fails if the face models cannot be had. With "auto", it goes on without them.
ARG SETUP=full
RUN LIPLINE_SETUP=$SETUP lipline models fetch /opt/lipline/models

FROM python:3.12-slim

RUN useradd --uid 10001 --create-home lipline
COPY --from=build /opt/lipline /opt/lipline
ENV PATH=/opt/lipline/venv/bin:$PATH \
    LIPLINE_MODELS=/opt/lipline/models \
    NUMBA_CACHE_DIR=/home/lipline/kernels \
    HF_HUB_OFFLINE=1
USER 10001
WORKDIR /home/lipline
# Loads every model and compiles the kernels, so that a new worker starts at full speed.
RUN LIPLINE_DB=/tmp/check.db lipline doctor && rm /tmp/check.db

ENTRYPOINT ["lipline"]
CMD ["worker"]
