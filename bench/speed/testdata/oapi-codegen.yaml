package: api
generate: {models: true, client: true}
