// Package generated holds the clients of the descriptions under specs.
package generated

//go:generate go tool sturdy generate --config ../specs/abb-km/sturdy.yaml
//go:generate go tool sturdy generate --config ../specs/message-logs/sturdy.yaml
//go:generate go tool sturdy generate --config ../specs/splunk-hec/sturdy.yaml
