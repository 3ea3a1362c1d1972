package snapshot

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/guard/apis"
	"github.com/rollout-guard/rollout-guard/guard/apis/report"
)

// optInResources count as unread unless SnapshotInfo.Read lists them, because older snapshots never held them.
var optInResources = sets.New(model.LimitRanges)

// ReadExcerpt passes the decompressed snapshot of r to decode.
func ReadExcerpt(r *report.StallReport, decode func(io.Reader) error) error {
	if len(r.Spec.Snapshot) == 0 {
		return fmt.Errorf("StallReport %q has no snapshot: that was too large to keep, or was left out of a listing", r.Name)
	}
	decompressed, err := gzip.NewReader(bytes.NewReader(r.Spec.Snapshot))
	if err == nil {
		err = decode(decompressed)
	}
	if err != nil {
		return fmt.Errorf("the snapshot of StallReport %q is damaged: %w", r.Name, err)
	}
	return nil
}

// ListUnread returns the resources that were not read when the snapshot of info was taken.
func ListUnread(info *apis.SnapshotInfo) sets.Set[model.Resource] {
	return optInResources.Clone().Delete(info.Read...).Insert(info.Unread...)
}

// RestoreDefaults adds the service's flags in info to the namespace settings of s, which take precedence.
func RestoreDefaults(s *model.Snapshot, info *apis.SnapshotInfo) {
	if len(info.Defaults) > 0 {
		settings := maps.Clone(info.Defaults)
		maps.Copy(settings, s.NamespaceSettings)
		s.NamespaceSettings = settings
	}
}

// RestoreDetails replaces the details of s, which come from scrubbed objects, with those in info. It keeps the fields that are not stored.
func RestoreDetails(s *model.Snapshot, info *apis.SnapshotInfo) {
	stored := *info.WorkloadDetails
	if s.WorkloadDetails != nil {
		stored.Requirements, stored.Masker = s.WorkloadDetails.Requirements, s.WorkloadDetails.Masker
	}
	s.WorkloadDetails = &stored
}
