from api.schema import schema

print(schema.as_str())
