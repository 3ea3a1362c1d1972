package model

import "time"

// Edit is the next write to a workload's spec. It is derived from the snapshot alone, so any replica can continue a sequence of them.
type Edit struct {
	Action EditAction
	// Marker is the marker to set; nil removes it. A zero At stands for the time of the write.
	Marker *PauseMarker
	// Group is the revision to scale, and Replicas its new size.
	Group    *PodGroup
	Replicas int32
}

// EditAction is the type of an Edit.
type EditAction string

// The types.
const (
	EditPause        EditAction = "pause"
	EditScale        EditAction = "scale"
	EditResume       EditAction = "resume"
	EditRemoveMarker EditAction = "unmark" // leaves spec.paused as a person has set it
)

// Digest is a hash of a pod template, valid within one process. It is zero for an unknown template.
type Digest uint64

// DiffersFrom returns false if either digest is unknown.
func (d Digest) DiffersFrom(other Digest) bool { return d != 0 && other != 0 && d != other }

// PauseMarkerAnnotation holds a PauseMarker as JSON. The Deployment controller copies it to the new ReplicaSet.
const PauseMarkerAnnotation = SettingPrefix + "pause"

// PauseMarker records a pause by the guard. It is a stored format, and the Argo CD
// health check and the admission policy match its prefix. Its methods accept nil.
type PauseMarker struct {
	// Paused is false once the guard has resumed the workload to retry the revision.
	Paused   bool  `json:"paused"`
	Revision int64 `json:"revision"`
	// Stable is the hash of the revision to restore.
	Stable string    `json:"stable,omitempty"`
	At     time.Time `json:"at"`
}

// IsFor reports whether m belongs to revision. `kubectl rollout undo` restores the markers of old revisions.
func (m *PauseMarker) IsFor(revision int64) bool { return m != nil && m.Revision == revision }

// IsPause reports whether m records a pause, not a retry.
func (m *PauseMarker) IsPause() bool { return m != nil && m.Paused }

// FindPauseMarker returns the first of markers that records a pause of revision; nil if none does.
func FindPauseMarker(revision int64, markers ...*PauseMarker) *PauseMarker {
	for _, m := range markers {
		if m.IsFor(revision) && m.Paused {
			return m
		}
	}
	return nil
}
