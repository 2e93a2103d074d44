# From the repository's root: docker build -f deploy/Dockerfile -t linkify .
FROM python:3.11-slim AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY migrations migrations
COPY services services
COPY shared shared
RUN python -m venv --without-pip /opt/linkify \
    && python -m pip --python /opt/linkify/bin/python install --no-cache-dir -c constraints.txt '.[algorithms]'

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --no-create-home linkify \
    && install -d -o linkify -g linkify -m 700 /data
COPY --from=build /opt/linkify /opt/linkify
ENV PATH=/opt/linkify/bin:$PATH \
    LINKIFY_HOST=0.0.0.0 \
    LINKIFY_DATA_DIR=/data
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["linkify"]
CMD ["serve"]
