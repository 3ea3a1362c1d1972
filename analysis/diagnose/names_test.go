package diagnose

import (
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// triggerWords are the words of the message patterns.
var triggerWords = strings.Fields(`rate-limiter rate-limit rate-limited rate-exceeded throttle throttling toomanyrequests unauthorized denied
	insufficient_scope timeout time-out unavailable 503 500 404 401 not found unknown manifest quota exceeded exec secret configmap
	capabilities sysctls privileged restarting serviceaccount`)

// generateName returns a trigger word, alone or joined with others.
func generateName(random *rand.Rand) string {
	pick := func() string { return triggerWords[random.IntN(len(triggerWords))] }
	name := pick()
	for range random.IntN(3) {
		name += []string{"-", "."}[random.IntN(2)] + pick()
	}
	return name
}

// classification is the part of a fault that names must not change.
type classification struct {
	Outlook        model.Outlook
	Remedy, Fields string
}

func classify(f model.Fault) classification {
	c := classification{Outlook: f.Outlook, Remedy: f.Remedy}
	if f.Subject.Fields != nil {
		c.Fields = f.Subject.Fields.String()
	}
	return c
}

func TestImageNamesMatchNoPullPattern(t *testing.T) {
	const containerd = `failed to pull and unpack image "{ref}": failed to resolve reference "{ref}": `
	for message, remedy := range map[string]string{
		containerd + `{ref}: not found`: "Push that tag",
		containerd + `pull access denied, repository does not exist or may require authorization: server message: insufficient_scope: authorization failed`: "imagePullSecrets",
		containerd + `failed to authorize: unexpected status from GET request to https://{host}/token?scope={scope}&service={host}: 403 Forbidden`:          "imagePullSecrets",
		containerd + `unexpected status from HEAD request to https://{host}/v2/{repository}/manifests/{tag}: 429 Too Many Requests`:                         "mirror",
		containerd + `failed to do request: Head "https://{host}/v2/{repository}/manifests/{tag}": dial tcp: lookup {host}: i/o timeout`:                    "registry is up",
		`initializing source docker://{ref}: reading manifest {tag} in {host}/{repository}: manifest unknown`:                                               "Push that tag",
		`reading manifest {tag} in {host}/{repository}: unauthorized: access to the requested resource is not authorized`:                                   "imagePullSecrets",
		`reading manifest {tag} in {host}/{repository}: toomanyrequests: slow down`:                                                                         "mirror",
		`reading manifest {tag} in {host}/{repository}: name unknown: The repository with name '{name}' does not exist`:                                     "Push that tag",
		`Error response from daemon: pull access denied for {name}, repository does not exist or may require 'docker login'`:                                "imagePullSecrets",
		`Error response from daemon: manifest for {repository}:{tag} not found: manifest unknown: Failed to fetch "{tag}"`:                                  "Push that tag",
		`Error response from daemon: unknown: project {project} not found: name unknown`:                                                                    "Push that tag",
		`Back-off pulling image "{ref}"`: "Read the runtime's message",
	} {
		for seed := range uint64(200) {
			random := rand.New(rand.NewPCG(seed, 0))
			host, project, name, tag := generateName(random)+".example", generateName(random), generateName(random), generateName(random)
			if seed%10 == 0 {
				tag = []string{"SignatureValidationFailed", "ErrImagePull", "TOOMANYREQUESTS"}[seed%3]
			}
			repository := project + "/" + name
			image := repository + ":" + tag // the runtime adds the default host
			text := strings.NewReplacer("{ref}", host+"/"+image, "{host}", host, "{repository}", repository, "{project}", project, "{name}", name,
				"{tag}", tag, "{scope}", url.QueryEscape("repository:"+repository+":pull")).Replace(message)
			f, _ := diagnoseImagePull(model.Container{Image: image, Reason: "ErrImagePull", Message: text}, nil)
			require.Contains(t, f.Remedy, remedy, "seed %d: %s", seed, text)
		}
	}
}

func TestObjectNamesMatchNoPattern(t *testing.T) {
	refusal := func(message string) model.Fault {
		return ClassifyCreationError(`pods "web-" is forbidden: `+message, nil)
	}
	config := func(message string) model.Fault {
		f, _ := diagnoseContainerStart(&model.Pod{}, model.Container{Reason: "CreateContainerError", Message: message}, &model.Evidence{})
		return f
	}
	mount := func(message string) model.Fault { return parseSetupEvent(&model.Event{Message: message}, nil) }
	const denied = `admission webhook "NAME" denied the request: `
	for message, diagnose := range map[string]func(string) model.Fault{
		denied + "\n\nresource Pod/NAME/NAME was blocked due to the following policies \n\nNAME:\n  NAME: 'validation error: rule NAME failed at path /spec/NAME/'": refusal,
		denied + `[NAME] container <NAME> has an invalid image repo <NAME/NAME:NAME>, allowed repos are ["NAME"]`:                                                   refusal,
		denied + `container NAME of pod NAME needs the label NAME in namespace NAME`:                                                                                refusal,
		denied + `Get "https://NAME/NAME": net/http: request canceled (Client.Timeout exceeded)`:                                                                    refusal,
		`ValidatingAdmissionPolicy 'NAME' with binding 'NAME' denied request: {"name":"NAME"} fails policy NAME`:                                                    refusal,
		`violates PodSecurity "baseline:latest": hostPath volumes (volume "NAME"), hostPort (container "NAME" uses hostPort 80)`:                                    refusal,
		`error looking up service account NAME/NAME: serviceaccount "NAME" not found`:                                                                               refusal,
		`no PriorityClass with name NAME was found`:                                                                                                                 refusal,
		`failed quota: NAME: must specify limits.cpu for: NAME`:                                                                                                     refusal,
		`secret "NAME" not found`:                                                          config,
		`couldn't find key NAME in ConfigMap NAME/NAME`:                                    config,
		`failed to create container NAME: open /run/NAME: no such file or directory`:       config,
		`MountVolume.SetUp failed for volume "NAME" : configmap "NAME" not found`:          mount,
		`MountVolume.SetUp failed for volume "NAME" : object "NAME"/"NAME" not registered`: mount,
		`Multi-Attach error for volume "NAME" Volume is already used by pod(s) NAME`:       mount,
	} {
		expected := classify(diagnose(strings.ReplaceAll(message, "NAME", "web")))
		for seed := range uint64(200) {
			random, text := rand.New(rand.NewPCG(seed, 0)), message
			for strings.Contains(text, "NAME") {
				text = strings.Replace(text, "NAME", generateName(random), 1)
			}
			require.Equal(t, expected, classify(diagnose(text)), "seed %d: %s", seed, text)
		}
	}
}

func TestContainerNameIsNoQuotaResource(t *testing.T) {
	evidence := &model.Evidence{Quotas: []*model.Quota{{Name: "team", Hard: map[string]resource.Quantity{"memory": {}}}}}
	assert.Equal(t, model.RuleRemoved, ClassifyCreationError("failed quota: team: must specify limits.cpu for: app,memory; requests.cpu for: memory", evidence).Retry.Rule)
}

func TestImagePasswordIsNotInTheFault(t *testing.T) {
	f, _ := diagnoseImagePull(model.Container{Image: "user:pa/ss@registry.example/web", Reason: "ErrImagePull", Message: "401 Unauthorized"}, nil)
	assert.NotContains(t, f.Description+f.Subject.Name+f.Subject.Dependency.Name, "user:pa")
}
