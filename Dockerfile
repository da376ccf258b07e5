# The price service, with only what pricing needs. See docs/serving.md.
FROM python:3.12-slim
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -r /var/lib/apt/lists
WORKDIR /carprice
COPY . .
RUN pip install --no-cache-dir --no-deps --requirement requirements-serving.txt .
USER nobody
EXPOSE 8000
CMD ["carprice", "serve", "--host", "0.0.0.0", "--model", "/models/model.json"]
