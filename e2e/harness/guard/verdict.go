package guard

import "time"

// The statuses of a Verdict.
const (
	OK      = "ok"
	Waiting = "waiting"
	Stalled = "stalled"
	Unknown = "unknown"
)

// The outlooks of a Finding.
const (
	Hopeless = "hopeless"
	Doubtful = "doubtful"
	Hopeful  = "hopeful"
)

// Verdict is the documented JSON form of a verdict. It duplicates the guard's type so that renaming a
// JSON field there fails the end-to-end tests.
type Verdict struct {
	Namespace     string    `json:"namespace"`
	Kind          string    `json:"kind"`
	Name          string    `json:"name"`
	Revision      int       `json:"revision"`
	Hash          string    `json:"hash"`
	Status        string    `json:"status"`
	Abort         bool      `json:"abort"`
	AbortWithheld string    `json:"abortWithheld"`
	Cause         string    `json:"cause"`
	Outlook       string    `json:"outlook"`
	Message       string    `json:"message"`
	Since         time.Time `json:"since"`
	StallsAt      time.Time `json:"stallsAt"`
	Pods          Pods      `json:"pods"`
	Findings      []Finding `json:"findings"`

	EarliestStallAt time.Time  `json:"earliestStallAt"`
	AbortedAt       time.Time  `json:"abortedAt"`
	AbortedBy       string     `json:"abortedBy"`
	RetryAt         time.Time  `json:"retryAt"`
	Mode            string     `json:"mode"`
	Enforcement     string     `json:"enforcement"`
	Changes         []Change   `json:"changes"`
	SharedFault     Dependency `json:"sharedFault"`
	Unseen          []string   `json:"unseen"`
}

// Change is a difference from stable's template.
type Change struct {
	Field string `json:"field"`
	From  string `json:"from"`
	To    string `json:"to"`
	Text  string `json:"text"`
}

// Dependency identifies a failing dependency that several workloads share.
type Dependency struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Pods counts the pods of the new ReplicaSet.
type Pods struct {
	Desired int `json:"desired"`
	Ready   int `json:"ready"`
}

// Finding is one fault of the new pods.
type Finding struct {
	Cause    string `json:"cause"`
	Outlook  string `json:"outlook"`
	Pods     int    `json:"pods"`
	Evidence string `json:"evidence"`
	Remedy   string `json:"remedy"`
}
