// Package connector is the main function of a data connector. You declare sources and inputs, and it
// provides the configuration file, the commands, logging, health checks, metrics, the console, and
// running as a service.
//
//	type settings struct {
//		User     string
//		Password connector.Secret
//	}
//
//	func main() {
//		connector.Main("historian", func(c *connector.Connector, s settings) error {
//			km, err := connector.Source(c, "km", abbkm.New, abbkm.WithBasicAuth(s.User, string(s.Password)))
//			if err != nil {
//				return err
//			}
//			c.Input(jobs.TimeInput("events", "1m", collectEvents(km)))
//			return nil
//		})
//	}
//
// It is built on the packages source, jobs, console and sourceotel, which can also be used without it.
// No other package of the runtime imports it.
package connector
