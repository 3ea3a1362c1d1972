package health

import (
	"testing"

	"github.com/argoproj/notifications-engine/pkg/api"
	"github.com/argoproj/notifications-engine/pkg/templates"
	"github.com/argoproj/notifications-engine/pkg/triggers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func TestNotificationIncludesCause(t *testing.T) {
	config, err := api.ParseConfig(readShippedConfigMap(t, "argocd-notifications-cm"), &corev1.Secret{})
	require.NoError(t, err)
	vars := map[string]any{"app": parseManifest(t, `
kind: Application
metadata: {name: shop}
status:
  health: {status: Degraded}
  sync: {revision: 4f2a}
  resources:
    - {kind: ConfigMap, namespace: shop, name: settings}
    - {kind: Service, namespace: shop, name: web, health: {status: Healthy}}
    - {kind: Rollout, namespace: shop, name: web, health: {status: Degraded, message: "[abc] ImagePull: no such tag."}}
`).Object}

	trigger, err := triggers.NewService(config.Triggers)
	require.NoError(t, err)
	results, err := trigger.Run("on-degraded-with-cause", vars)
	require.NoError(t, err)
	require.Len(t, results, 1)
	require.True(t, results[0].Triggered)
	assert.Equal(t, "4f2a", results[0].OncePer)

	oncePer := func(sync string) string {
		app := parseManifest(t, `{kind: Application, status: {health: {status: Degraded}, sync: `+sync+`}}`)
		results, err := trigger.Run("on-degraded-with-cause", map[string]any{"app": app.Object})
		require.NoError(t, err)
		return results[0].OncePer
	}
	assert.NotEqual(t, oncePer(`{revisions: [1.0.0, 4f2a]}`), oncePer(`{revisions: [1.0.0, 5e3b]}`), "with several sources")

	template, err := templates.NewService(config.Templates)
	require.NoError(t, err)
	notification, err := template.FormatNotification(vars, results[0].Templates...)
	require.NoError(t, err)
	assert.Equal(t, "shop is Degraded.\nRollout shop/web: [abc] ImagePull: no such tag.\n", notification.Message)
}
