package config

import _ "embed" // for Schema

// Schema is the JSON Schema of the file, for editors.
//
//go:embed sturdy.schema.json
var Schema string
