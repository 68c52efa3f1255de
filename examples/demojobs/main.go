// Demojobs runs the connector in examples/logconnector between a simulated message-log
// service and a simulated Splunk, each of which goes down for a while. It shows what
// the jobs do about that, and fails unless both outputs get every log.
//
// On a terminal, or with -stay, the connector then goes on until Ctrl-C.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/mattn/go-isatty"
)

func main() {
	stay := flag.Bool("stay", isatty.IsTerminal(os.Stdin.Fd()), "keep running after the comparison, until Ctrl-C")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout, options{stay: *stay, pace: 1})
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demojobs:", err)
		os.Exit(1)
	}
}
