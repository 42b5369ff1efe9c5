package scheduler

import (
	"errors"
	"time"

	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/shuffle"
)

// Message returns the order that starts t on another process, which may already have been briefed.
func (t *Task) Message(briefed bool) (start *rpc.StartTask, err error) {
	start = &rpc.StartTask{
		Id: &rpc.TaskId{Query: uint64(t.Query), Task: t.ID}, Partition: int32(t.Partition), Briefing: t.Number, CarryBytes: t.CarryBytes,
		Share: &rpc.Share{
			First: int32(t.Share.First), End: int32(t.Share.End),
			Divided: int32(t.Share.Divided), Piece: int32(t.Share.Piece), Pieces: int32(t.Share.Pieces),
		},
	}
	if briefed {
		return start, nil
	}
	for _, source := range t.Sources {
		start.Sources = append(start.Sources,
			&rpc.Source{Stage: int32(source.Stage), Address: source.Address, Tasks: source.Tasks, Numbers: source.Numbers, Carried: source.Carried})
	}
	start.Fragment, err = t.encode()
	return start, err
}

// BriefingFrom returns the briefing in the first order that has its number.
func BriefingFrom(start *rpc.StartTask) (*Briefing, error) {
	fragment, err := plan.DecodeFragment(start.Fragment)
	briefing := &Briefing{Number: start.Briefing, Fragment: fragment}
	for _, source := range start.Sources {
		briefing.Sources = append(briefing.Sources,
			shuffle.Source{Stage: int(source.Stage), Address: source.Address, Tasks: source.Tasks, Numbers: source.Numbers, Carried: source.Carried})
	}
	return briefing, err
}

// TaskFrom undoes Task.Message.
func TaskFrom(start *rpc.StartTask, briefing *Briefing) *Task {
	share := start.Share
	return &Task{
		Query: QueryID(start.Id.GetQuery()), ID: start.Id.GetTask(), Partition: int(start.Partition), Briefing: briefing, CarryBytes: start.CarryBytes,
		Share: shuffle.Share{
			First: int(share.GetFirst()), End: int(share.GetEnd()),
			Divided: int(share.GetDivided()), Piece: int(share.GetPiece()), Pieces: int(share.GetPieces()),
		},
	}
}

// Message reports a task that ended with o and err.
func (o Outcome) Message(id *rpc.TaskId, err error) *rpc.TaskEnded {
	ended := &rpc.TaskEnded{Id: id, Failure: rpc.NewFailure(err), Profiles: o.Profiles.messages(), Sizes: o.Sizes, Carried: o.Carried}
	if unreadable, ok := errors.AsType[*shuffle.Unreadable](err); ok {
		ended.Unreadable = unreadable.Message()
	}
	return ended
}

// OutcomeFrom undoes Outcome.Message.
func OutcomeFrom(ended *rpc.TaskEnded) (Outcome, error) {
	if ended.Unreadable != nil {
		return Outcome{}, shuffle.UnreadableFrom(ended.Unreadable)
	}
	return Outcome{profilesFrom(ended.Profiles), ended.Sizes, ended.Carried}, ended.Failure.Err()
}

func (p Profiles) messages() (messages []*rpc.Profile) {
	for node, profile := range p {
		message := &rpc.Profile{
			Node: int32(node), Rows: profile.Rows, Nanoseconds: int64(profile.Time),
			PeakBytes: profile.PeakBytes, SpilledBytes: profile.SpilledBytes,
		}
		for _, note := range profile.Notes {
			message.Notes = append(message.Notes, rpc.ValidText(note))
		}
		for _, notice := range profile.Notices {
			message.Notices = append(message.Notices, rpc.ValidText(notice))
		}
		messages = append(messages, message)
	}
	return messages
}

func profilesFrom(messages []*rpc.Profile) Profiles {
	profiles := Profiles{}
	for _, m := range messages {
		profiles[int(m.Node)] = plan.Profile{
			Rows: m.Rows, Time: time.Duration(m.Nanoseconds), PeakBytes: m.PeakBytes, SpilledBytes: m.SpilledBytes, Notes: m.Notes, Notices: m.Notices,
		}
	}
	return profiles
}
