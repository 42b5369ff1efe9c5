package coordinator

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/coordinator/workload"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/sql/analyzer"
	"github.com/spillway-sql/spillway/sql/ast"
)

const savedStateVersion = 1

// savedState is a session's state as a client or the job log keeps it. It may come
// back altered, so it holds only what SQL could say, and is checked as that would be.
type savedState struct {
	Version   int
	Settings  map[string]string            `json:",omitempty"`
	Views     map[string]savedView         `json:",omitempty"`
	Functions map[string]*catalog.Function `json:",omitempty"`
}

type savedView struct {
	// Source is the rpc.ExecuteRequest that made the view.
	Source   *rpc.ExecuteRequest
	Settings map[string]string
	Bindings analyzer.ViewBindings
}

// changedSettings returns those that are not at their defaults.
func changedSettings(current settings.Settings) map[string]string {
	changed := map[string]string{}
	for _, key := range settings.Keys() {
		if value := key.Value(current); value != key.Value(settings.Default()) {
			changed[key.Name] = value
		}
	}
	return changed
}

func (s *Session) current() state {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// Settings returns the session's settings.
func (s *Session) Settings() settings.Settings { return s.current().settings }

// Revision grows with each change of the session's state.
func (s *Session) Revision() uint64 { return s.current().revision }

// Set changes a setting as SET does.
func (s *Session) Set(key, value string) error {
	if key == "" {
		return sqlerr.New("SQL_CONF_NOT_FOUND", "A setting needs a name.")
	}
	_, err := s.set(key, value)
	return err
}

// CheckWorkload fails if the session's workload does not exist, which Set does not look at.
func (s *Session) CheckWorkload(ctx context.Context) error {
	_, err := workload.Get(ctx, s.coordinator.entries, s.Settings().Workload)
	return err
}

// State returns what RestoreSession needs to go on with the session on any coordinator.
func (s *Session) State() *rpc.SessionState {
	current := s.current()
	saved := savedState{Version: savedStateVersion, Settings: changedSettings(current.settings), Views: map[string]savedView{}, Functions: current.functions}
	for name, view := range current.views {
		bindings, madeUnder := view.Bindings()
		saved.Views[name] = savedView{current.sources[name].Message(), changedSettings(madeUnder), bindings}
	}
	encoded, _ := json.Marshal(saved) // Its types cannot fail.
	return &rpc.SessionState{Revision: current.revision, Encoded: encoded}
}

// RestoreSession returns a session in a state that State gave, or a new one for nil.
func (c *Coordinator) RestoreSession(message *rpc.SessionState) (*Session, error) {
	if len(message.GetEncoded()) == 0 {
		return c.NewSession(), nil
	}
	var saved savedState
	if err := json.Unmarshal(message.Encoded, &saved); err != nil || saved.Version != savedStateVersion {
		return nil, sqlerr.New("INVALID_SESSION_STATE", "The session's state is damaged, or not of version %d.", savedStateVersion)
	}
	session, err := c.sessionWith(saved.Settings)
	if err != nil {
		return nil, err
	}
	session.state.revision = message.Revision
	maps.Copy(session.state.functions, saved.Functions)
	for name, view := range saved.Views {
		session.state.sources[name] = requestFrom(view.Source)
		if session.state.views[name], err = c.restoreView(view); err != nil {
			return nil, fmt.Errorf("restoring the view %s: %w", name, err)
		}
	}
	return session, nil
}

func (c *Coordinator) sessionWith(changed map[string]string) (*Session, error) {
	session := c.NewSession()
	for key, value := range changed {
		if err := session.Set(key, value); err != nil {
			return nil, err
		}
	}
	return session, nil
}

func (c *Coordinator) restoreView(saved savedView) (*analyzer.View, error) {
	budget := c.budget.Child("statement", 0)
	defer budget.Close()
	session, err := c.sessionWith(saved.Settings)
	if err != nil {
		return nil, err
	}
	source := requestFrom(saved.Source)
	run, err := session.begin(source.Parameters, budget)
	if err != nil {
		return nil, err
	}
	parsed, err := source.parse()
	if cache, ok := parsed.(*ast.Cache); ok && cache.View != nil {
		parsed = cache.View
	}
	definition, ok := parsed.(*ast.CreateView)
	if err != nil || !ok {
		return nil, sqlerr.New("INVALID_SESSION_STATE", "The session's state has a view without a definition.")
	}
	return analyzer.RestoreView(definition, saved.Bindings, run.scope), nil
}

// Ledger is a catalog.Store that knows which requests have changed it.
type Ledger interface {
	// Once calls run, unless another run of the request has committed or does so first.
	Once(ctx context.Context, request string, run func(context.Context) error) (repeated bool, err error)
}

// commandOnce is command, except that a repeat of a request that has changed the catalog only succeeds.
func (s *statement) commandOnce(ctx context.Context, parsed ast.Statement) (result *answer, err error) {
	ledger, ok := s.session.coordinator.entries.(Ledger)
	if !ok || s.request.ID == "" {
		return s.command(ctx, parsed)
	}
	repeated, err := ledger.Once(ctx, s.request.ID, func(ctx context.Context) (err error) {
		result, err = s.command(ctx, parsed)
		return err
	})
	if repeated {
		s.affected.Store(UnknownRows)
		return newAnswer(), nil
	}
	return result, err
}
