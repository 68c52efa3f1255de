// Package realtest generates clients from third-party specs and tests them. Tests with the build tag
// real call a real Gitea, Meilisearch and etcd, SAP's mock server for OData, and an imitation of PI.
// Tests with the tag corpus call imitations of other plant and SAP systems.
//
// With the tag real, a connector also collects from Gitea through an outage while Prometheus scrapes
// it, and promtool checks the alert rules of package connector.
//
// Each directory in testdata is a suite: tests that are compiled into the client's package, and
// optionally a sturdy.yaml. The directory issues has a connector instead of tests, and
// fe-mockserver starts SAP's server. The suite odata runs twice: with odata-v2, and with odata-v4. The
// clients are written to the ignored directory .cache.
//
//	STURDY_CORPUS         the directory of the archives, absolute or from the module's root
//	STURDY_GITEA          the gitea program, if it is not on PATH; git is beside it or on PATH
//	STURDY_MEILISEARCH    the meilisearch program, if it is not on PATH
//	STURDY_ETCD           the etcd program, if it is not on PATH
//	STURDY_PROMETHEUS     the prometheus program, if it is not on PATH
//	STURDY_PROMTOOL       the promtool program, if it is not on PATH
//	STURDY_NODE           the node program, if it is not on PATH
//	STURDY_FE_MOCKSERVER  the directory in which npm ci has installed testdata/fe-mockserver/package.json
//
// A test fails, and is not skipped, if something that it needs is missing.
package realtest
