# The runner alone, for schedulers: it has no Java, so `server` and `demo` need a server elsewhere.
# Put a project on top of it with `FROM gdsrun` and `COPY . /project`.
FROM rust:1-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/target/release/gdsrun /usr/local/bin/gdsrun
USER 65532:65532
WORKDIR /project
ENTRYPOINT ["gdsrun"]
