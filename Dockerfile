# docker build -t harsanyi .                    the CPU image
# docker build -t harsanyi:gpu --target gpu .   the GPU image; CUDA and cuDNN come as wheels
# BASE needs python3 (3.11 or later) with venv.
ARG BASE=python:3.12-slim-bookworm

FROM ${BASE} AS source
WORKDIR /src
COPY . .
RUN python3 -m venv /opt/harsanyi && cp deploy/entrypoint.sh /opt/harsanyi/

FROM source AS cpu-build
RUN deploy/install.sh cpu

FROM source AS gpu-build
RUN deploy/install.sh gpu

FROM ${BASE} AS runtime
ENV PATH=/opt/harsanyi/bin:$PATH PYTHONDONTWRITEBYTECODE=1 HARSANYI_PATH=/models HARSANYI_HOST=0.0.0.0
USER 65532:65532
EXPOSE 50051 9090
ENTRYPOINT ["/opt/harsanyi/entrypoint.sh", "harsanyi"]
CMD ["serve"]
HEALTHCHECK --interval=10s --start-period=5m CMD harsanyi health --server "localhost:${HARSANYI_PORT:-50051}"

FROM runtime AS gpu
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=gpu-build /opt/harsanyi /opt/harsanyi

FROM runtime AS cpu
COPY --from=cpu-build /opt/harsanyi /opt/harsanyi
