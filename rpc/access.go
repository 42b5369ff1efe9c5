package rpc

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/base64"
	"path"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"
)

const (
	tokenKey    = "authorization"
	tokenPrefix = "Bearer "
	basicPrefix = "Basic "

	// FlightService begins the names of Arrow Flight's methods.
	FlightService = "/arrow.flight.protocol.FlightService"
	// CookieKey and SetCookieKey are the metadata keys that carry a Flight client's session.
	CookieKey    = "cookie"
	SetCookieKey = "set-cookie"
)

// forClients has the services, and single methods, that a client's token opens.
// All others are for nodes only.
var forClients = map[string]bool{
	FlightService:                               true,
	"/spillway.v1.Sql":                          true,
	"/spillway.v1.Uploads":                      true,
	"/spillway.v1.Jobs":                         true,
	"/spillway.v1.Monitor":                      true,
	"/spillway.v1.Election":                     true,
	"/spillway.v1.Members/Describe":             true,
	"/grpc.health.v1.Health":                    true,
	"/grpc.reflection.v1.ServerReflection":      true,
	"/grpc.reflection.v1alpha.ServerReflection": true,
}

// Role is what a token entitles its bearer to. Each may do all that those before it may.
type Role int

// The roles.
const (
	Stranger Role = iota
	Client
	Node
)

// RoleOf returns the role of a caller with a token. Without credentials, everyone is a Node.
func (c *Credentials) RoleOf(token string) Role {
	switch {
	case c == nil || presents(token, c.nodeToken):
		return Node
	case presents(token, c.clientToken):
		return Client
	}
	return Stranger
}

// ForClients reports whether a client's token opens a method.
func ForClients(method string) bool { return forClients[method] || forClients[path.Dir(method)] }

// TokenIn returns a call's bearer token, or its password, since some tools offer nothing else.
func TokenIn(headers metadata.MD) string {
	header := strings.Join(headers.Get(tokenKey), ",")
	if token, ok := strings.CutPrefix(header, tokenPrefix); ok {
		return token
	}
	encoded, ok := strings.CutPrefix(header, basicPrefix)
	pair, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if !ok || err != nil {
		return ""
	}
	_, password, _ := strings.Cut(string(pair), ":")
	return password
}

// admit decides on a call from its headers, before any of its messages is read.
// A follower does so too, before it passes a call on under its own token.
func (c *Credentials) admit(ctx context.Context, call *tap.Info) (context.Context, error) {
	open := ForClients(call.FullMethodName)
	switch role := c.RoleOf(TokenIn(call.Header)); {
	case role == Stranger:
		return ctx, status.Error(codes.Unauthenticated, "the token is missing, or is not this cluster's")
	case role == Client && !open:
		return ctx, status.Errorf(codes.PermissionDenied, "%s needs a node's token, not a client's", call.FullMethodName)
	}
	// Clients generated from the .proto files send no version.
	if version := strings.Join(call.Header.Get(ProtocolKey), ","); version != ProtocolVersion && (version != "" || !open) {
		return ctx, status.Errorf(codes.FailedPrecondition,
			"the server speaks protocol version %q and its caller %q; run one release of Spillway everywhere", ProtocolVersion, version)
	}
	return ctx, nil
}

func presents(presented, token string) bool {
	return token != "" && subtle.ConstantTimeCompare([]byte(presented), []byte(token)) == 1
}

// introduce puts the version and the token on a call, in place of any that are there.
func (c *Credentials) introduce(ctx context.Context) context.Context {
	headers, _ := metadata.FromOutgoingContext(ctx)
	headers = metadata.Join(headers)
	headers.Set(ProtocolKey, ProtocolVersion)
	if c != nil {
		headers.Set(tokenKey, tokenPrefix+cmp.Or(c.nodeToken, c.clientToken))
	}
	return metadata.NewOutgoingContext(ctx, headers)
}

// explain adds the likely cause to the error of a connection that could not be made.
func (c *Credentials) explain(err error) error {
	if status.Code(err) != codes.Unavailable {
		return err
	}
	message, advice := status.Convert(err).Message(), ""
	switch {
	case strings.Contains(message, "connection refused"):
		advice = "no server listens there, so start one or correct the address"
	case strings.Contains(message, "HTTP/1.1 header"):
		advice = "that looks like the server's --http address, where its --listen address is needed"
	case c == nil && strings.Contains(message, "server preface"):
		advice = "if the server has --credentials, its callers need them too"
	default:
		return err
	}
	return status.Errorf(codes.Unavailable, "%s; %s", message, advice)
}

func (c *Credentials) transport() credentials.TransportCredentials {
	if c == nil {
		return insecure.NewCredentials()
	}
	return credentials.NewTLS(c.TLS())
}

// Refused reports whether err says that the caller will never be let in as it is.
func Refused(err error) bool {
	switch status.Code(err) {
	case codes.Unauthenticated, codes.PermissionDenied, codes.FailedPrecondition, codes.Unimplemented:
		return true
	}
	return false
}
