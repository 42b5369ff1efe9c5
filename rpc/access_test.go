package rpc

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

func issue(t *testing.T, folder string) (node, client *Credentials) {
	err := IssueCredentials(folder)
	if err == nil {
		node, err = NodeCredentials(filepath.Join(folder, NodeFolder))
	}
	if err == nil {
		client, err = ClientCredentials(filepath.Join(folder, ClientFolder))
	}
	if err != nil {
		t.Error(err)
	}
	return node, client
}

// serveAll answers every method with handle's error, or else an empty message.
func serveAll(t *testing.T, c *Credentials, handle func(ctx context.Context, method string) error) (address string) {
	listener, err := c.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := c.NewServer(slog.New(slog.DiscardHandler), grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		method, _ := grpc.MethodFromServerStream(stream)
		if err := handle(stream.Context(), method); err != nil {
			return err
		}
		return stream.SendMsg(&Welcome{})
	}))
	go func() { _ = Serve(t.Context(), server, listener) }()
	return listener.Addr().String()
}

func call(ctx context.Context, c *Credentials, address, method string) error {
	connection, err := c.Dial(address)
	if err != nil {
		return err
	}
	defer func() { _ = connection.Close() }()
	return connection.Invoke(ctx, method, &Welcome{}, &Welcome{})
}

func TestWhoMayCallWhat(t *testing.T) {
	node, client := issue(t, t.TempDir())
	stranger, _ := issue(t, t.TempDir())
	leader := serveAll(t, node, func(context.Context, string) error { return nil })
	follower := serveAll(t, node, func(ctx context.Context, method string) error {
		headers, _ := metadata.FromIncomingContext(ctx)
		return call(metadata.NewOutgoingContext(ctx, headers), node, leader, method)
	})
	for method, open := range map[string]bool{
		Sql_Execute_FullMethodName: true, "/spillway.v1.Members/Describe": true, "/spillway.v1.Members/Add": false,
		Cluster_Attach_FullMethodName: false, Shuffle_Fetch_FullMethodName: false, "/spillway.v1.Raft/Tunnel": false, "/spillway.v1.New/Call": false,
	} {
		asClient := codes.PermissionDenied
		if open {
			asClient = codes.OK
		}
		for who, caller := range map[string]struct {
			credentials *Credentials
			want        codes.Code
		}{
			"a node": {node, codes.OK}, "a client": {client, asClient},
			"a wrong token":          {&Credentials{authority: node.authority, clientToken: stranger.nodeToken}, codes.Unauthenticated},
			"an empty token":         {&Credentials{authority: node.authority}, codes.Unauthenticated},
			"another cluster's node": {stranger, codes.Unavailable}, "plain text": {plain, codes.Unavailable},
		} {
			for _, address := range []string{leader, follower} {
				if err := call(t.Context(), caller.credentials, address, method); status.Code(err) != caller.want {
					t.Errorf("%s from %s gives %v, want %v", method, who, err, caller.want)
				}
			}
		}
	}
}

func TestCredentialsAreMadeOnceAndKeptPrivate(t *testing.T) {
	folder := t.TempDir()
	var racing sync.WaitGroup
	tokens := make([]string, 4)
	for i := range tokens {
		racing.Go(func() {
			if node, client := issue(t, folder); node != nil && client != nil && node.clientToken == client.clientToken {
				tokens[i] = node.nodeToken
			}
		})
	}
	racing.Wait()
	node, _ := issue(t, folder)
	for _, token := range tokens {
		if token != node.nodeToken {
			t.Error("two runs made different tokens")
		}
	}
	if printed := fmt.Sprintf("%v %+v", node, node); strings.Contains(printed, node.clientToken) {
		t.Error("printing shows a token")
	}
	files, _ := filepath.Glob(filepath.Join(folder, "*", "*"))
	for i, file := range files {
		if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s is not private: %v", file, err)
		}
		files[i] = strings.TrimPrefix(file, folder+"/")
	}
	const want = "client/ca.pem client/client.token node/ca.pem node/client.token node/node.key node/node.pem node/node.token"
	if got := strings.Join(files, " "); got != want {
		t.Errorf("the files are %s", got)
	}
	if _, err := NodeCredentials(filepath.Join(folder, ClientFolder)); err == nil {
		t.Error("a node starts with a client's folder")
	}
	for _, token := range []string{"", "short", node.clientToken} {
		if err := os.WriteFile(filepath.Join(folder, NodeFolder, nodeTokenFile), []byte(token), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := NodeCredentials(filepath.Join(folder, NodeFolder)); err == nil {
			t.Errorf("a node starts with a token of %d characters that is weak or shared", len(token))
		}
	}
}
