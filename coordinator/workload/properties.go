package workload

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
)

// none is the value of a limit that is not set.
const none = "none"

// Property is one of a workload's settings, as SQL knows it.
type Property struct {
	Name string
	// Value is in the form that Workload.Set takes.
	Value string
	set   func(text string) error
}

// Properties lists w's properties, always in the same order.
func (w *Workload) Properties() []Property {
	const most = 100_000
	return []Property{
		fraction("memory_share", &w.MemoryShare, 0.01, 1),
		optional(&w.QueryMemory, 0, size("query_memory", &w.QueryMemory, memory.MinimumLimit)),
		fraction("soft_limit", &w.SoftLimit, 0.1, 0.7),
		optional(&w.Concurrency, 0, integer("concurrency", &w.Concurrency, 1, most)),
		integer("queue_length", &w.QueueLength, 0, most),
		integer("priority", &w.Priority, -100, 100),
		optional(&w.TimeLimit, 0, duration("time_limit", &w.TimeLimit)),
		optional(&w.SpillQuota, 0, size("spill_quota", &w.SpillQuota, 1)),
		optional(&w.BroadcastThreshold, -1, size("broadcast_threshold", &w.BroadcastThreshold, 0)),
	}
}

// Set changes the property with a name in any letter case.
func (w *Workload) Set(name, value string) error {
	var known []string
	for _, property := range w.Properties() {
		if known = append(known, property.Name); !strings.EqualFold(property.Name, name) {
			continue
		}
		if err := property.set(strings.TrimSpace(value)); err != nil {
			return sqlerr.New("INVALID_WORKLOAD_PROPERTY", "`%s` cannot be %q: %v.", property.Name, value, err)
		}
		return nil
	}
	return sqlerr.New("INVALID_WORKLOAD_PROPERTY", "A workload has no property `%s`. It has %s.", name, strings.Join(known, ", "))
}

// optional lets a property be none, which is stored as unset.
func optional[T comparable](p *T, unset T, property Property) Property {
	if *p == unset {
		property.Value = none
	}
	return Property{property.Name, property.Value, func(text string) error {
		if strings.EqualFold(text, none) {
			*p = unset
		} else if err := property.set(text); err != nil {
			return fmt.Errorf("%w, or '%s'", err, none)
		}
		return nil
	}}
}

func fraction(name string, p *float64, least, most float64) Property {
	return Property{name, strconv.FormatFloat(*p, 'g', -1, 64), func(text string) (err error) {
		if *p, err = strconv.ParseFloat(text, 64); err == nil && *p >= least && *p <= most {
			return nil
		}
		return fmt.Errorf("it must be a fraction from %g to %g", least, most)
	}}
}

func integer(name string, p *int, least, most int) Property {
	return Property{name, strconv.Itoa(*p), func(text string) (err error) {
		if *p, err = strconv.Atoi(text); err != nil || *p < least || *p > most {
			return fmt.Errorf("it must be a whole number from %d to %d", least, most)
		}
		return nil
	}}
}

func size(name string, p *int64, least int64) Property {
	value := humanize.IBytes(uint64(*p))
	if rounded, _ := settings.ParseSize(value); rounded != *p {
		value = strconv.FormatInt(*p, 10)
	}
	return Property{name, value, func(text string) (err error) {
		if *p, err = settings.ParseSize(text); err == nil && *p < least {
			return fmt.Errorf("raise it to at least %s", humanize.IBytes(uint64(least)))
		}
		return err
	}}
}

func duration(name string, p *time.Duration) Property {
	return Property{name, p.String(), func(text string) (err error) {
		if *p, err = time.ParseDuration(text); err != nil || *p <= 0 {
			return errors.New("it must be a time such as '30s', '5m' or '2h'")
		}
		return nil
	}}
}
