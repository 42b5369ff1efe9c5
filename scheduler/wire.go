package scheduler

import (
	"time"

	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/shuffle"
)

// Message returns the order that starts t on another process.
func (t *Task) Message() (*rpc.StartTask, error) {
	fragment, err := t.Fragment.Encode()
	start := &rpc.StartTask{Id: &rpc.TaskId{Query: uint64(t.Query), Task: t.ID}, Partition: int32(t.Partition), Fragment: fragment}
	for _, source := range t.Sources {
		start.Sources = append(start.Sources, &rpc.Source{Stage: int32(source.Stage), Address: source.Address, Tasks: source.Tasks})
	}
	return start, err
}

// TaskFrom undoes Task.Message.
func TaskFrom(start *rpc.StartTask) (*Task, error) {
	fragment, err := plan.DecodeFragment(start.Fragment)
	task := &Task{Query: QueryID(start.Id.GetQuery()), ID: start.Id.GetTask(), Partition: int(start.Partition), Fragment: fragment}
	for _, source := range start.Sources {
		task.Sources = append(task.Sources, shuffle.Source{Stage: int(source.Stage), Address: source.Address, Tasks: source.Tasks})
	}
	return task, err
}

// Messages returns the profiles as a TaskEnded carries them.
func (p Profiles) Messages() (messages []*rpc.Profile) {
	for node, profile := range p {
		message := &rpc.Profile{
			Node: int32(node), Rows: profile.Rows, Nanoseconds: int64(profile.Time),
			PeakBytes: profile.PeakBytes, SpilledBytes: profile.SpilledBytes,
		}
		for _, note := range profile.Notes {
			message.Notes = append(message.Notes, rpc.ValidText(note))
		}
		messages = append(messages, message)
	}
	return messages
}

// ProfilesFrom undoes Profiles.Messages.
func ProfilesFrom(messages []*rpc.Profile) Profiles {
	profiles := Profiles{}
	for _, m := range messages {
		profiles[int(m.Node)] = plan.Profile{
			Rows: m.Rows, Time: time.Duration(m.Nanoseconds), PeakBytes: m.PeakBytes, SpilledBytes: m.SpilledBytes, Notes: m.Notes,
		}
	}
	return profiles
}
