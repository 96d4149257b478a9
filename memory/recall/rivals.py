"""Well-known products of which one job takes only one.

A sentence cannot tell: "use React for the frontend" goes with "use TypeScript for the frontend", and not with "use Vue
for the frontend". The list need not be whole, since a pair that it misses is still shown to the calling model.
"""

_FAMILIES = [
    "postgres/postgresql, mysql, mariadb, sqlite, mongodb/mongo, dynamodb, cassandra, sql server, redis, memcached",
    "postgres/postgresql, redis, kafka, rabbitmq, sqs, nats, activemq, pulsar",
    "elasticsearch, opensearch, solr, meilisearch, typesense, algolia",
    "rest, graphql, grpc, soap",
    "react, vue, angular, svelte, ember",
    "django, flask, fastapi, rails, laravel, express",
    "python, go/golang, rust, java, ruby, php, c#, c++",
    "npm, pnpm, yarn",
    "poetry, pipenv, uv, pdm",
    "webpack, vite, parcel",
    "jest, vitest, mocha",
    "cypress, playwright, selenium",
    "redux, zustand, mobx",
    "celery, dramatiq, rq",
    "aws, gcp/google cloud, azure, heroku, fly.io, render, vercel, netlify",
    "github actions, gitlab ci, circleci, jenkins, buildkite, travis",
    "sendgrid, postmark, mailgun, ses",
    "bcrypt, scrypt, argon2/argon2id, pbkdf2",
    "tabs, spaces",
]
"""A slash joins two names of one product."""

_PRODUCTS = [{name: product for product in family.split(", ") for name in product.split("/")} for family in _FAMILIES]


def are_rivals(one: str, other: str) -> bool:
    """Return whether two names in lower case are of different products for the same job."""
    return any(one in family and other in family and family[one] != family[other] for family in _PRODUCTS)
