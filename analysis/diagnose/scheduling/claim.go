package scheduling

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/rollout-guard/rollout-guard/analysis/diagnose/internal/pattern"
	"github.com/rollout-guard/rollout-guard/analysis/model"
	"github.com/rollout-guard/rollout-guard/analysis/safetext"
)

const remedyReadProvisionerLogs = "If this lasts, read the claim's events and the provisioner's logs."

var claimPatterns = pattern.NewTable(remedyReadProvisionerLogs,
	pattern.NewRow(`storageclass\S* "[^"]*" not found`, model.Doubtful, "Create that StorageClass, or re-create the claim with one that exists."),
	pattern.NewRow(`no persistent volumes available|already bound to a different claim|cannot bind to requested volume`, model.Doubtful,
		"Re-create the claim with a StorageClass, or create a volume that matches it."),
)

// provisionerBackOff is the CSI provisioner's default maximum back-off.
const provisionerBackOff = 5 * time.Minute

var lostClaim = regexp.MustCompile(`is being deleted|to non-existent `)

// applyClaims refines the VolumeUnbound fault f with the state and events of p's claims.
func applyClaims(f *model.Fault, p *model.Pending, evidence *model.Evidence) {
	allExist := len(p.Claims) > 0
	var worst *model.Fault
	for _, name := range p.Claims {
		claim := evidence.Claims[name]
		if claim == nil {
			allExist = false
		} else if !claim.Bound {
			refined := *f
			applyClaimEvents(&refined, claim, evidence)
			if worst == nil || worst.Outlook.BetterThan(refined.Outlook) {
				worst = &refined
			}
		}
	}
	switch {
	case lostClaim.MatchString(f.Evidence), strings.Contains(f.Evidence, "not found") && !allExist:
		// The scheduler's message is still accurate.
	case worst != nil:
		*f = *worst
	default:
		f.Outlook = model.Hopeful
	}
}

// applyClaimEvents sets f's outlook from the events of the unbound claim.
func applyClaimEvents(f *model.Fault, claim *model.Claim, evidence *model.Evidence) {
	f.Outlook = model.Hopeful
	events := evidence.EventsOf(claim.UID, model.EventProvisioningFailed, model.EventFailedBinding, model.EventProvisioning, model.EventExternalProvisioning)
	newest := events.Newest()
	if newest == nil {
		f.Description += fmt.Sprintf("; claim %q is not bound yet", claim.Name)
		f.Evidence = fmt.Sprintf("claim %q is Pending", claim.Name)
		return
	}
	row := claimPatterns.Match(newest.Message)
	f.Outlook, f.Remedy, f.Evidence = row.Outlook, row.Remedy, newest.Message
	f.Description = fmt.Sprintf("are waiting for claim %q: %s", claim.Name, safetext.SanitizeExcerpt(newest.Message))
	if row.Outlook == model.Doubtful {
		f.Since, f.Retry = model.Latest(f.Since, newest.First), &model.Retry{FirstFailed: newest.First, LastFailed: newest.Last, MaxBackOff: provisionerBackOff}
	}
}

// findProvisioningClaim returns a claim of p whose volume is being provisioned for a selected node, or nil.
func findProvisioningClaim(p *model.Pending, evidence *model.Evidence) *model.Claim {
	for _, name := range p.Claims {
		if claim := evidence.Claims[name]; claim != nil && claim.NodeSelected && !claim.Bound {
			return claim
		}
	}
	return nil
}
