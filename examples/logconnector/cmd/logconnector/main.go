// Logconnector is the program of the connector in examples/logconnector.
//
//	LOGS_USER=... LOGS_PASSWORD=... SPLUNK_TOKEN=... logconnector run -config connector.json
package main

import (
	"github.com/sturdy/sturdy/examples/logconnector"
	"github.com/sturdy/sturdy/runtime/connector"
)

func main() { connector.Main(logconnector.Name, logconnector.Declare) }
