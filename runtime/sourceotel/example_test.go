package sourceotel_test

import (
	"context"
	"fmt"
	"log"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/sturdy/sturdy/generated/abbkm"
	"github.com/sturdy/sturdy/runtime/sourceotel"
	"github.com/sturdy/sturdy/runtime/sourcetest"
)

func Example() {
	spans := tracetest.NewSpanRecorder()
	telemetry, err := sourceotel.New("historian",
		sourceotel.Config{TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))})
	if err != nil {
		log.Fatal(err)
	}

	historian := sourcetest.New(nil)
	defer historian.Close()
	sourcetest.On(historian, &abbkm.OpListSamples).Return(&abbkm.SamplePage{}).Script(sourcetest.Fault{Status: 503})

	km, _ := abbkm.New(historian.Config(), historian.Option(), telemetry.Option())
	defer km.Close()
	_, err = km.ListSamples(context.Background(), &abbkm.ListSamplesParams{Tag: "TT-101"})
	fmt.Println(err)
	for _, span := range spans.Ended() {
		fmt.Println(span.SpanKind(), span.Name(), span.Status().Code)
	}
	// Output:
	// <nil>
	// client GET /tags/{tag}/samples Error
	// client GET /tags/{tag}/samples Unset
	// internal abbkm.ListSamples Unset
}
