package analysis

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-guard/rollout-guard/analysis/action"
	"github.com/rollout-guard/rollout-guard/analysis/change"
	"github.com/rollout-guard/rollout-guard/analysis/config"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

// Status summarizes a verdict.
type Status string

// The statuses.
const (
	Stalled Status = "stalled" // a fault has exceeded its budget
	Waiting Status = "waiting" // a fault is within its budget
	Unknown Status = "unknown" // no fresh data
	OK      Status = "ok"      // no fault
)

// Statuses lists every status, the most severe first.
var Statuses = []Status{Stalled, Waiting, Unknown, OK}

// Verdict is the result of evaluating one workload. Its JSON form is a public contract.
type Verdict struct {
	model.Ref
	Revision      int64          `json:"revision,omitzero"`
	Hash          string         `json:"hash,omitempty"`
	Status        Status         `json:"status"`
	Abort         bool           `json:"abort"`
	AbortWithheld model.Withheld `json:"abortWithheld,omitempty"`
	Cause         model.Cause    `json:"cause,omitempty"`
	Outlook       model.Outlook  `json:"outlook,omitempty"`
	Message       string         `json:"message,omitempty"`
	Since         time.Time      `json:"since,omitzero"`
	// StallsAt is absent for a finding that never stalls.
	StallsAt time.Time `json:"stallsAt,omitzero"`
	// EarliestStallAt is set if an attempt that fails can bring the stall forward.
	EarliestStallAt time.Time `json:"earliestStallAt,omitzero"`
	// AbortedAt and AbortedBy are set while the update is aborted, for whatever reason.
	AbortedAt time.Time `json:"abortedAt,omitzero"`
	AbortedBy string    `json:"abortedBy,omitempty"`
	// RetryAt is the latest time at which the guard will retry its abort.
	RetryAt     time.Time          `json:"retryAt,omitzero"`
	Mode        config.Mode        `json:"mode,omitempty"`
	Enforcement action.Enforcement `json:"enforcement,omitempty"`
	// UnenforcedReason is the reason why Enforcement is ByNobody.
	UnenforcedReason string `json:"-"`

	Pods     *PodCounts `json:"pods,omitempty"`
	Findings []Finding  `json:"findings,omitempty"`
	// Changes are those from stable's template to the new one.
	Changes []change.Change `json:"changes,omitempty"`
	// SharedFault is the dependency that fails this workload and others.
	SharedFault model.Dependency `json:"sharedFault,omitzero"`
	// Unseen names the inputs that could not be read, and might have lengthened the timeout.
	Unseen []string `json:"unseen,omitempty"`
	// Warnings describes invalid annotations.
	Warnings []string `json:"warnings,omitempty"`

	// Enforce, Retry and Edit are those of the action.Decision.
	Enforce bool        `json:"-"`
	Retry   bool        `json:"-"`
	Edit    *model.Edit `json:"-"`
	// OtherGroupUID is the UID of the group with the fault, if that is one of the snapshot's Others.
	OtherGroupUID types.UID `json:"-"`
	// RequiredDetails are the parts of the WorkloadDetails that it depends on. Suspects are the dependencies
	// whose failures in other workloads bear on it, and DependencyFailures are its own.
	RequiredDetails     model.DetailSet           `json:"-"`
	SuspectDependencies []model.Dependency        `json:"-"`
	DependencyFailures  []model.DependencyFailure `json:"-"`
	// Condition is the one that the workload should have, if any.
	Condition model.Condition `json:"-"`
	// Expires is when the same snapshot may give another verdict; zero for never.
	Expires time.Time `json:"-"`
}

// PodCounts are those of the new revision.
type PodCounts struct {
	Desired int `json:"desired"`
	Ready   int `json:"ready"`
}

// Finding is one fault of the new revision.
type Finding struct {
	Cause    model.Cause   `json:"cause"`
	Outlook  model.Outlook `json:"outlook"`
	Pods     int           `json:"pods"`
	Evidence string        `json:"evidence"`
	Remedy   string        `json:"remedy"`
}

// NewUnknownVerdict returns the verdict with status unknown.
func NewUnknownVerdict(ref model.Ref, reason string) Verdict {
	return Verdict{Ref: ref, Status: Unknown, Message: safetext.Sanitize(reason)}
}

// ForHash narrows a verdict to the revision that a caller asked about, so that
// one revision's analysis run is never failed for another's fault.
func (v Verdict) ForHash(hash string) Verdict {
	if hash == "" || hash == v.Hash {
		return v
	}
	other := NewUnknownVerdict(v.Ref, "this hash is not the workload's current revision, or has not been seen yet")
	if v.Status == Unknown {
		other.Message = v.Message
	}
	other.Hash = hash
	return other
}

// IsAborted reports whether the update has been aborted, by anyone.
func (v Verdict) IsAborted() bool {
	return !v.AbortedAt.IsZero() || v.AbortWithheld == model.AlreadyAborted
}

// AllPodsReady reports whether every desired new pod is ready and has no fault.
func (v Verdict) AllPodsReady() bool { return v.Status == OK && v.Pods.Ready >= v.Pods.Desired }

// Group returns the group of pods that the verdict concerns; nil if there is none.
func (v Verdict) Group(s *model.Snapshot) *model.PodGroup {
	if i := slices.IndexFunc(s.Others, func(g *model.PodGroup) bool { return g.UID == v.OtherGroupUID }); i >= 0 {
		return s.Others[i]
	}
	return s.Groups.WithRole(model.New)
}

// Remedy returns the remedy of the first finding.
func (v Verdict) Remedy() string {
	if len(v.Findings) == 0 {
		return ""
	}
	return v.Findings[0].Remedy
}

// SortVerdicts sorts by severity, then by name.
func SortVerdicts(verdicts []Verdict) {
	slices.SortFunc(verdicts, func(a, b Verdict) int {
		return cmp.Or(
			cmp.Compare(slices.Index(Statuses, a.Status), slices.Index(Statuses, b.Status)),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
}
