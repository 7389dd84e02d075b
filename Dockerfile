# The light install, as a server. docs/installing.md says how to run it.
FROM python:3.13-slim

COPY . /src
RUN pip install --no-cache-dir /src/lite \
    && cp /src/deploy/start.py /start.py \
    && rm -r /src \
    && useradd --system --uid 8003 cwtloc \
    && install -d -o cwtloc -m 700 /data

ENV CWTLOC_DIR=/data/server CWTLOC_HOST=0.0.0.0 CWTLOC_PORT=8003 PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8003

# Home Assistant sets BUILD_ARCH, and gives an add-on a /data that only root can write. start.py gives root up.
ARG BUILD_ARCH
ARG FIRST_USER=${BUILD_ARCH:+root}
USER ${FIRST_USER:-8003}

HEALTHCHECK --start-period=60s CMD ["python", "/start.py", "health"]
CMD ["python", "/start.py"]
