// Demojobs runs the connector in examples/logconnector between a simulated message-log
// service and a simulated Splunk, each of which goes down for a while. It shows what
// the jobs do about that, and fails unless both outputs get every log.
//
// Unless -once is given, it then runs until Ctrl-C, so that you can try the console.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	once := flag.Bool("once", false, "stop after the comparison")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout, options{keepRunning: !*once, backoff: 500 * time.Millisecond})
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demojobs:", err)
		os.Exit(1)
	}
}
