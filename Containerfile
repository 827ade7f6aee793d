FROM docker.io/library/rust:1-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path crates/connectory --root /installed

# The host of local MCP servers, under an account of its own. Add the programs that it should run.
FROM docker.io/library/node:22-bookworm-slim AS host
RUN useradd --uid 7421 --user-group --no-create-home connectory-host
COPY --from=build /installed/bin/connectory /usr/local/bin/connectory
USER 7421:7421
ENV CONNECTORY_HOST_LISTEN=0.0.0.0:7421 CONNECTORY_HOST_HOMES=/tmp/homes
EXPOSE 7421
ENTRYPOINT ["connectory"]

FROM docker.io/library/debian:bookworm-slim
# A new volume takes its owner from this directory.
RUN useradd --uid 7420 --user-group --no-create-home connectory \
    && install --directory --owner connectory --group connectory --mode 700 /var/lib/connectory
COPY --from=build /installed/bin/connectory /usr/local/bin/connectory
USER 7420:7420
ENV CONNECTORY_DATA_DIR=/var/lib/connectory CONNECTORY_LISTEN=0.0.0.0:7420
VOLUME /var/lib/connectory
EXPOSE 7420
ENTRYPOINT ["connectory"]
CMD ["serve"]
