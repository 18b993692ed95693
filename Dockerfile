# The service. Build it in a checkout, or in an unpacked release archive, whose binary is then used as it is.
ARG BASE_IMAGE=debian:trixie-slim
# Older than the base: the binary also runs in the images of Jobs, whose glibc must be no older than this one's.
ARG RUST_IMAGE=rust:1.95-slim-bookworm

FROM $RUST_IMAGE AS build
# An index of crates, such as sparse+https://crates.example.com/index/
ARG CARGO_MIRROR
WORKDIR /source
COPY . .
RUN set -eu; \
    if [ -f bin/glassbox ]; then exec install bin/glassbox /glassbox; fi; \
    if [ -n "${CARGO_MIRROR:-}" ]; then \
      mkdir .cargo; \
      printf '[source.crates-io]\nreplace-with = "mirror"\n[source.mirror]\nregistry = "%s"\n' "$CARGO_MIRROR" >.cargo/config.toml; \
    fi; \
    cargo build --release --locked --features cluster; \
    install target/release/glassbox /glassbox; \
    rm -rf target

FROM $BASE_IMAGE
# Stands in for http://deb.debian.org, so it must have /debian and /debian-security.
ARG APT_MIRROR
# What your repositories' tests need, such as "nodejs npm chromium".
ARG EXTRA_PACKAGES
RUN set -eu; \
    if [ -n "${APT_MIRROR:-}" ]; then \
      find /etc/apt -type f -path '*/sources.list*' -exec sed -i -E "s#https?://deb\.debian\.org#${APT_MIRROR%/}#" {} +; \
    fi; \
    apt-get update --error-on=any; \
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      ca-certificates curl git openssh-client tini ${EXTRA_PACKAGES:-}; \
    rm -rf /var/lib/apt/lists/*; \
    useradd --uid 10001 --user-group --create-home glassbox; \
    install -d -o glassbox -g glassbox -m 700 /data
COPY --from=build /glassbox /usr/local/bin/glassbox
# A binary that needs a newer glibc than the base has fails here, not at the first start.
RUN ln -s glassbox /usr/local/bin/debug-agent && glassbox --version

ENV GLASSBOX_BASE_DIR=/data GLASSBOX_HOME=/data/plugins GLASSBOX_CACHE_DIR=/data/cache HOST=0.0.0.0 PORT=8787
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8787
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD curl -fsS --noproxy '*' -o /dev/null "http://127.0.0.1:$PORT/healthz" || exit 1
# tini reaps the orphans that git and ssh leave.
ENTRYPOINT ["tini", "--", "glassbox"]
CMD ["serve"]
