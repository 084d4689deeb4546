# One image for every service. From the repository's root: docker build -f deploy/Dockerfile .
ARG PYTHON=3.11.16

FROM python:${PYTHON}-slim-trixie AS build
RUN pip install --no-cache-dir uv==0.14.0
ENV UV_PROJECT_ENVIRONMENT=/opt/rts UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /src
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --no-editable

FROM python:${PYTHON}-slim-trixie
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp rts \
    && install -d -o rts -g rts /var/lib/rts
COPY --from=build /opt/rts /opt/rts
ENV PATH=/opt/rts/bin:$PATH RTS_HOME=/var/lib/rts RTS_MONITOR_PORT=8471
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /tmp
ENTRYPOINT ["rts"]
CMD ["--help"]
