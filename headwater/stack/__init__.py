"""The local stack: a private Neo4j, the API, a worker and beat, under one supervisor."""
