package flightsql

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/flight"
	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/coordinator"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/sql/parser"
)

const (
	// cookieName is the one that Flight's specification gives.
	cookieName = "arrow_flight_session_id"
	// The options that are no settings.
	catalogOption = "catalog"
	schemaOption  = "schema"
)

func sessionName(ctx context.Context) string {
	request := http.Request{Header: http.Header{"Cookie": metadata.ValueFromIncomingContext(ctx, rpc.CookieKey)}}
	if cookie, err := request.Cookie(cookieName); err == nil {
		return cookie.Value
	}
	return ""
}

// setCookie names the client's session, or says that it has none.
func setCookie(ctx context.Context, name string) error {
	cookie := http.Cookie{Name: cookieName, Value: name}
	if name == "" {
		cookie.MaxAge = -1
	}
	return grpc.SetHeader(ctx, metadata.Pairs(rpc.SetCookieKey, cookie.String()))
}

// inSession calls use with the caller's session, and returns its error as a call's. A session is
// kept only from its first change, so that a client which changes nothing has nothing to lose.
func inSession[T any](ctx context.Context, s *server, use func(*coordinator.Session) (T, error)) (result T, err error) {
	name := sessionName(ctx)
	session, found := s.sessions.get(name)
	if name == "" {
		session = s.coordinator.NewSession()
	} else if !found {
		_ = setCookie(ctx, "") // The call fails either way.
		return result, status.Error(codes.FailedPrecondition,
			"the session has expired, or was lost with its coordinator; its settings and temporary views are gone")
	}
	result, err = use(session)
	if name == "" && session.Revision() > 0 {
		err = errors.Join(err, setCookie(ctx, s.sessions.add(session, 0)))
	}
	return result, refusal(err)
}

// SetSessionOptions implements flightsql.Server.
func (s *server) SetSessionOptions(ctx context.Context, request *flight.SetSessionOptionsRequest) (*flight.SetSessionOptionsResult, error) {
	return inSession(ctx, s, func(session *coordinator.Session) (*flight.SetSessionOptionsResult, error) {
		result := &flight.SetSessionOptionsResult{Errors: map[string]*flight.SetSessionOptionsResultError{}}
		for name, value := range request.SessionOptions {
			if err := setOption(ctx, session, name, value); err == nil {
				continue
			} else if sqlerr.From(err).Condition == "SQL_CONF_NOT_FOUND" {
				result.Errors[name] = &flight.SetSessionOptionsResultError{Value: flight.SetSessionOptionsResultErrorInvalidName}
			} else {
				result.Errors[name] = &flight.SetSessionOptionsResultError{Value: flight.SetSessionOptionsResultErrorInvalidValue}
			}
		}
		return result, nil
	})
}

// setOption takes a value of no type to mean the default.
func setOption(ctx context.Context, session *coordinator.Session, name string, value *flight.SessionOptionValue) (err error) {
	text, given := optionText(value)
	switch {
	case name == catalogOption:
		if text != "" && !strings.EqualFold(text, catalogName) {
			return errors.New("there is no such catalog")
		}
		return nil
	case name == schemaOption:
		if !given {
			text = settings.Default().Database
		}
		_, err = session.Update(ctx, "USE "+parser.Quote(text), noParameters)
		return err
	case !given:
		if text, err = new(settings.Default()).Get(name); err != nil {
			return err
		}
	}
	if trial := session.Snapshot(); trial.Set(name, text) == nil && trial.Settings().Workload != session.Settings().Workload {
		if err := trial.CheckWorkload(ctx); err != nil {
			return err
		}
	}
	return session.Set(name, text)
}

func optionText(value *flight.SessionOptionValue) (text string, given bool) {
	switch value := value.GetOptionValue().(type) {
	case nil:
		return "", false
	case *pb.SessionOptionValue_StringListValue_:
		return strings.Join(value.StringListValue.GetValues(), ","), true
	case *pb.SessionOptionValue_BoolValue:
		return strconv.FormatBool(value.BoolValue), true
	case *pb.SessionOptionValue_Int64Value:
		return strconv.FormatInt(value.Int64Value, 10), true
	case *pb.SessionOptionValue_DoubleValue:
		return strconv.FormatFloat(value.DoubleValue, 'f', -1, 64), true
	}
	return value.GetStringValue(), true
}

// GetSessionOptions implements flightsql.Server.
func (s *server) GetSessionOptions(ctx context.Context, _ *flight.GetSessionOptionsRequest) (*flight.GetSessionOptionsResult, error) {
	return inSession(ctx, s, func(session *coordinator.Session) (*flight.GetSessionOptionsResult, error) {
		current := session.Settings()
		options := map[string]any{catalogOption: catalogName, schemaOption: current.Database}
		for _, key := range settings.Keys() {
			options[key.Name] = key.Value(current)
		}
		values, err := flight.NewSessionOptionValues(options)
		return &flight.GetSessionOptionsResult{SessionOptions: values}, err
	})
}

// CloseSession implements flightsql.Server.
func (s *server) CloseSession(ctx context.Context, _ *flight.CloseSessionRequest) (*flight.CloseSessionResult, error) {
	if session, found := s.sessions.take(sessionName(ctx)); found {
		session.Close()
	}
	return &flight.CloseSessionResult{Status: flight.CloseSessionResultClosed}, setCookie(ctx, "")
}
