FROM python:3.12-slim

ENV PYTHONUNBUFFERED=1 ORDERSITE_DATA_DIR=/data
WORKDIR /app

COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --system --uid 999 --create-home ordersite \
    && install -d -m 700 -o ordersite /data /data/inbox

USER ordersite
WORKDIR /data
EXPOSE 8000
CMD ["ordersite", "serve", "--host=0.0.0.0"]
