package server

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/rollout-guard/rollout-guard/analysis"
	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// denial is the HTTP status and message of a failed authorization.
type denial struct {
	code    int
	message string
}

// authorizeFunc returns nil if the caller may read the full verdict of a workload.
type authorizeFunc func(*gin.Context, model.Ref) *denial

func allowAll(*gin.Context, model.Ref) *denial { return nil }

var missingToken = &denial{http.StatusUnauthorized, "send a Kubernetes bearer token, or use kubectl port-forward"}

func (s *Server) authorizeToken(c *gin.Context, ref model.Ref) *denial {
	scheme, token, _ := strings.Cut(c.GetHeader("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return missingToken
	}
	switch allowed, err := s.Authorizer.MayRead(c.Request.Context(), token, ref); {
	case err != nil:
		s.Log.Debug("cannot check a token", "error", err)
		return &denial{http.StatusServiceUnavailable, "the token cannot be checked now: there are too many, or the guard may not review tokens"}
	case !allowed:
		return &denial{http.StatusForbidden, "the token is not valid, or may not read this workload"}
	}
	return nil
}

// newVerdictHandler responds to a denied caller with a publicVerdict instead of an error, since a web metric needs a 200.
func (s *Server) newVerdictHandler(authorize authorizeFunc) gin.HandlerFunc {
	return func(c *gin.Context) {
		ref, hash, err := parseVerdictQuery(c.Request.URL.RawQuery, s.Kinds)
		if err != nil {
			abortWithError(c, http.StatusBadRequest, err.Error())
			return
		}
		denied := authorize(c, ref)
		v, found := s.Verdicts.Verdict(c.Request.Context(), ref)
		v = v.ForHash(hash)
		s.OnVerdictServed(v.Status)
		code := http.StatusOK
		// A request with a hash comes from an AnalysisRun, which may be newer than
		// the watch cache and treats any status but 200 as an error.
		if !found && hash == "" {
			code = http.StatusNotFound
		}
		if denied == nil {
			writeJSON(c, code, v)
			return
		}
		if denied != missingToken {
			c.Header("Warning", `299 - "`+denied.message+`"`)
		}
		writeJSON(c, code, &publicVerdict{v.Ref, v.Revision, v.Hash, v.Status, v.Abort, v.AbortWithheld, v.Cause, v.Outlook})
	}
}

// publicVerdict has the fields of a Verdict that contain no text from the cluster.
type publicVerdict struct {
	model.Ref
	Revision      int64           `json:"revision,omitzero"`
	Hash          string          `json:"hash,omitempty"`
	Status        analysis.Status `json:"status"`
	Abort         bool            `json:"abort"`
	AbortWithheld model.Withheld  `json:"abortWithheld,omitempty"`
	Cause         model.Cause     `json:"cause,omitempty"`
	Outlook       model.Outlook   `json:"outlook,omitempty"`
}

// newListHandler lists the verdicts of the kinds that the caller may list, and fails if there is no such kind.
func (s *Server) newListHandler(authorize authorizeFunc) gin.HandlerFunc {
	return func(c *gin.Context) {
		namespace, status, err := parseVerdictsQuery(c.Request.URL.RawQuery)
		if err != nil {
			abortWithError(c, http.StatusBadRequest, err.Error())
			return
		}
		denials := map[model.Kind]*denial{}
		for _, kind := range s.Kinds {
			denials[kind] = authorize(c, model.Ref{Namespace: namespace, Kind: kind})
		}
		if denied := denials[s.Kinds[0]]; !slices.Contains(slices.Collect(maps.Values(denials)), nil) {
			abortWithError(c, denied.code, denied.message)
			return
		}
		verdicts := slices.DeleteFunc(s.Verdicts.Verdicts(namespace), func(v analysis.Verdict) bool {
			return status != "" && v.Status != status || denials[v.Kind] != nil
		})
		analysis.SortVerdicts(verdicts)
		writeJSON(c, http.StatusOK, verdicts)
	}
}
