package spillway_test

import (
	"context"
	"fmt"
	"log"

	"github.com/spillway-sql/spillway"
)

func Example() {
	ctx := context.Background()
	engine, err := spillway.Open(spillway.Config{Memory: 256 << 20}) // or spillway.Connect("127.0.0.1:7450")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = engine.Close() }()
	session, err := engine.NewSession(ctx)
	if err != nil {
		log.Fatal(err)
	}
	result, err := session.Query(ctx, "SELECT id * ? AS multiple FROM range(1, 4)", 7)
	if err != nil {
		log.Fatal(err)
	}
	defer result.Close()
	for result.Next() {
		fmt.Println(result.RecordBatch().Column(0))
	}
	if err := result.Err(); err != nil {
		log.Fatal(err)
	}
	// Output: [7 14 21]
}
