package keyed

import (
	"context"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/rpc"
)

// Remote is the Source of a worker: the store of the coordinator that Leader reaches.
type Remote struct{ Leader grpc.ClientConnInterface }

// Read implements Source.
func (r Remote) Read(ctx context.Context, request Request, page *Page) error {
	message := &rpc.ReadDocumentsRequest{View: request.View, Collection: request.Collection}
	for _, keys := range request.Ranges {
		message.Bounds = append(message.Bounds, []byte(keys.From), []byte(keys.To))
	}
	answer, err := rpc.NewDocumentsClient(r.Leader).Read(ctx, message)
	if failure := rpc.FailureIn(err); failure != nil {
		return failure.Err()
	} else if err != nil {
		return sqlerr.New(rpc.LeaderLost, "The coordinator that holds the keyed tables cannot be reached: %v.", err)
	}
	*page = Page{Documents: answer.Documents, Count: int(answer.Count), Done: int(answer.Done), Resume: string(answer.Resume)}
	return nil
}

// Service offers a store to Remote readers.
type Service struct {
	rpc.UnimplementedDocumentsServer
	Store *Store
}

// Read implements rpc.DocumentsServer.
func (s Service) Read(ctx context.Context, message *rpc.ReadDocumentsRequest) (*rpc.DocumentPage, error) {
	request, page := Request{View: message.View, Collection: message.Collection}, Page{}
	for bounds := range slices.Chunk(message.Bounds[:len(message.Bounds)&^1], 2) {
		request.Ranges = append(request.Ranges, catalog.KeyRange{From: string(bounds[0]), To: string(bounds[1])})
	}
	if err := s.Store.Read(ctx, request, &page); err != nil {
		return nil, rpc.Status(codes.Internal, err)
	}
	return &rpc.DocumentPage{Documents: page.Documents, Count: int32(page.Count), Done: int32(page.Done), Resume: []byte(page.Resume)}, nil
}
