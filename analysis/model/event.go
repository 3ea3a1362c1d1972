package model

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Event is a Kubernetes Event, or a series of them.
type Event struct {
	Reason, Source, Message string
	Container               string // empty for an Event about the whole pod
	First, Last             time.Time
}

// The reasons of the Events that diagnosis reads.
const (
	EventFailedScheduling     = "FailedScheduling"
	EventNominated            = "Nominated"
	EventTriggeredScaleUp     = "TriggeredScaleUp"
	EventNotTriggerScaleUp    = "NotTriggerScaleUp"
	EventFailedScaleUp        = "FailedScaleUp"
	EventFailedCreate         = "FailedCreate"
	EventProvisioningFailed   = "ProvisioningFailed"
	EventFailedBinding        = "FailedBinding"
	EventProvisioning         = "Provisioning"
	EventExternalProvisioning = "ExternalProvisioning"
	EventFailedAttach         = "FailedAttachVolume"
	EventAttached             = "SuccessfulAttachVolume"
	EventFailedMount          = "FailedMount"
	EventFailedMap            = "FailedMapVolume"
	EventFailedSandbox        = "FailedCreatePodSandBox"
	EventNetworkNotReady      = "NetworkNotReady"
	EventPulling              = "Pulling"
	EventFailed               = "Failed"
	EventFailedHook           = "FailedPostStartHook"
	EventFailedClaim          = "FailedResourceClaimCreation"
	EventBackOff              = "BackOff"
	EventUnhealthy            = "Unhealthy"
)

// IsRelevantEventReason reports whether diagnosis reads Events with reason. Others need not be stored.
func IsRelevantEventReason(reason string) bool {
	switch reason {
	case EventFailedScheduling, EventNominated, EventTriggeredScaleUp, EventNotTriggerScaleUp, EventFailedScaleUp,
		EventFailedCreate, EventProvisioningFailed, EventFailedBinding, EventProvisioning, EventExternalProvisioning,
		EventFailedAttach, EventAttached, EventFailedMount, EventFailedMap, EventFailedSandbox, EventNetworkNotReady,
		EventPulling, EventFailed, EventBackOff, EventUnhealthy, EventFailedHook, EventFailedClaim, ReasonAborted:
		return true
	}
	return false
}

// AppliesTo reports whether the event is about c or about the whole pod.
func (e *Event) AppliesTo(c Container) bool { return e.Container == "" || e.Container == c.Name }

// EventList is a list of events in ascending order of Last.
type EventList []*Event

// EventsOf returns the sorted events of the object with uid that have one of reasons.
func (evidence *Evidence) EventsOf(uid types.UID, reasons ...string) EventList {
	return EventList(evidence.Events[uid]).WithReasons(reasons...)
}

// WithReasons returns the sorted events that have one of reasons.
func (h EventList) WithReasons(reasons ...string) EventList {
	h = h.Filter(func(e *Event) bool { return slices.Contains(reasons, e.Reason) })
	slices.SortFunc(h, func(a, b *Event) int {
		return cmp.Or(a.Last.Compare(b.Last), a.First.Compare(b.First), cmp.Compare(a.Message, b.Message))
	})
	return h
}

// Filter returns the events for which keep is true.
func (h EventList) Filter(keep func(*Event) bool) EventList { return Filter(h, keep) }

// Newest returns the last event, or nil.
func (h EventList) Newest() *Event {
	if len(h) == 0 {
		return nil
	}
	return h[len(h)-1]
}

// First returns the earliest time of any event, or zero.
func (h EventList) First() (t time.Time) {
	for _, e := range h {
		t = Earliest(t, e.First)
	}
	return t
}

// Last returns the latest time of any event, or zero.
func (h EventList) Last() time.Time {
	if len(h) == 0 {
		return time.Time{}
	}
	return h.Newest().Last
}

// combined is the message prefix of an event that aggregates similar ones.
const combined = "(combined from similar events): "

// IsCombined reports whether the event aggregates earlier ones with other messages.
func (e *Event) IsCombined() bool { return strings.HasPrefix(e.Message, combined) }

// Text returns the message without the aggregation prefix.
func (e *Event) Text() string { return strings.TrimPrefix(e.Message, combined) }
