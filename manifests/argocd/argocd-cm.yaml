# Health checks that combine the GuardStalled condition with Argo CD's built-in result. This is a
# patch: merge it into your argocd-cm (docs/argocd.md), do not apply it over that.
#
# An override replaces the built-in check, so each script first computes the built-in result.
# None needs useOpenLibs, and they cannot share code.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  labels:
    app.kubernetes.io/name: argocd-cm
    app.kubernetes.io/part-of: argocd
data:
  # By default Argo CD 3 ignores a status update that does not change the health, which delays the cause by minutes.
  resource.ignoreResourceUpdatesEnabled: "false"

  resource.customizations.health.argoproj.io_Rollout: |
    local metadata, spec, status = obj.metadata, obj.spec or {}, obj.status or {}

    local function newHealth(code, message)
      return { status = code, message = message }
    end

    local function findCondition(name)
      for _, candidate in ipairs(status.conditions or {}) do
        if candidate.type == name then return candidate end
      end
      return {}
    end

    local function isStatusCurrent()
      -- Controllers before 0.10 wrote a hash here, which may look like a large number.
      local observedGeneration = tonumber(status.observedGeneration)
      if obj.status == nil or (observedGeneration ~= nil and observedGeneration < metadata.generation) then return false end
      if spec.workloadRef == nil or metadata.annotations == nil then return true end
      local expectedGeneration = metadata.annotations["rollout.argoproj.io/workload-generation"]
      return tonumber(expectedGeneration) == tonumber(status.workloadObservedGeneration)
    end

    -- Returns the Progressing message of a Rollout with no status.phase, or nil if it is complete.
    local function getProgressMessage()
      local hash, updated = status.currentPodHash, status.updatedReplicas or 0
      local stable = status.stableRS or (status.canary or {}).stableRS or ""
      local waiting = "Waiting for roll out to finish: "
      if hash == nil then return "Waiting for rollout to finish: status has not been reconciled." end
      if updated < (spec.replicas or 1) then return waiting .. "More replicas need to be updated" end
      if (status.availableReplicas or 0) < updated then return waiting .. "updated replicas are still becoming available" end
      if spec.strategy.blueGreen then
        if (status.blueGreen or {}).activeSelector ~= hash then return "active service cutover pending" end
        if stable ~= "" and stable ~= hash then return "waiting for analysis to complete" end
      elseif spec.strategy.canary then
        if (status.replicas or 0) > updated then return waiting .. "old replicas are pending termination" end
        if stable ~= hash then return "Waiting for rollout to finish steps" end
      end
      return nil
    end

    local function getBuiltInHealth()
      if status.phase == "Paused" then return newHealth("Suspended", status.message) end
      if status.phase then return newHealth(status.phase, status.message) end

      -- Controllers before 1.0 wrote no phase.
      local invalid, progress = findCondition("InvalidSpec"), findCondition("Progressing")
      if invalid.type then return newHealth("Degraded", invalid.message) end
      if progress.reason == "RolloutAborted" or progress.reason == "ProgressDeadlineExceeded" then
        return newHealth("Degraded", progress.message)
      end
      if spec.paused or #(status.pauseConditions or {}) > 0 then return newHealth("Suspended", "Rollout is paused") end
      local message = getProgressMessage()
      return newHealth(message and "Progressing" or "Healthy", message)
    end

    -- A prefix test without the string library: "!" is the character after the space.
    local function hasTag(guard, subject)
      local message, tag = guard.message or "", "[" .. subject .. "]"
      return message >= tag .. " " and message < tag .. "!"
    end

    -- The guard may be down, so its condition applies only while it is consistent with the Rollout's status.
    local function isConditionCurrent(guard, builtIn)
      if findCondition("Progressing").reason == "ReplicaSetCreateError" then
        -- There is no new hash, and the phase is still the old revision's.
        return hasTag(guard, "generation " .. metadata.generation)
      end
      local allAvailable = (status.availableReplicas or 0) >= (status.replicas or 0)
      -- A blue-green's replica counts exclude the preview, but it pauses only once the preview is fully available.
      -- If it is still stalled after the pause began, the guard updates the condition.
      for _, pause in ipairs(status.pauseConditions or {}) do
        if pause.reason == "BlueGreenPause" and (pause.startTime or "") > (guard.lastUpdateTime or "") then allAvailable = true end
      end
      if builtIn.status == "Healthy" or (builtIn.status == "Suspended" and guard.status == "True" and allAvailable) then
        return false
      end
      return hasTag(guard, status.currentPodHash or "")
    end

    if not isStatusCurrent() then return newHealth("Progressing", "Waiting for rollout spec update to be observed") end

    local builtIn, guard = getBuiltInHealth(), findCondition("GuardStalled")
    if not isConditionCurrent(guard, builtIn) then return builtIn end
    if guard.status == "True" then
      if status.abort then return newHealth("Degraded", "Aborted: " .. guard.message) end
      if builtIn.status ~= "Degraded" then return newHealth("Degraded", guard.message) end
    end
    -- Waiting is never Degraded: even a brief Degraded fails a sync that has waves or hooks.
    if (builtIn.message or "") == "" then return newHealth(builtIn.status, guard.message) end
    return newHealth(builtIn.status, builtIn.message .. "; " .. guard.message)

  # Optional. Without this key Deployments keep the built-in check.
  resource.customizations.health.apps_Deployment: |
    local metadata, spec, status = obj.metadata, obj.spec or {}, obj.status or {}

    local function newHealth(code, message)
      return { status = code, message = message }
    end

    local function newProgressingHealth(...)
      return newHealth("Progressing", "Waiting for rollout to finish: " .. table.concat({ ... }, " "))
    end

    local function findCondition(name)
      for _, candidate in ipairs(status.conditions or {}) do
        if candidate.type == name then return candidate end
      end
      return {}
    end

    local function getBuiltInHealth()
      local total, updated, available = status.replicas or 0, status.updatedReplicas or 0, status.availableReplicas or 0
      if findCondition("Progressing").reason == "ProgressDeadlineExceeded" then
        return newHealth("Degraded", 'Deployment "' .. metadata.name .. '" exceeded its progress deadline')
      end
      if updated < (spec.replicas or 0) then return newProgressingHealth(updated, "out of", spec.replicas, "new replicas have been updated...") end
      if total > updated then return newProgressingHealth(total - updated, "old replicas are pending termination...") end
      if available < updated then return newProgressingHealth(available, "of", updated, "updated replicas are available...") end
      return newHealth("Healthy")
    end

    -- A prefix test without the string library: "!" is the character after the space.
    local annotations, guard = metadata.annotations or {}, findCondition("GuardStalled")
    local function hasTag(kind, number)
      local message, tag = guard.message or "", "[" .. kind .. " " .. (number or "") .. "]"
      return message >= tag .. " " and message < tag .. "!"
    end
    local hasRevisionTag = hasTag("revision", annotations["deployment.kubernetes.io/revision"])
    local hasGenerationTag = hasTag("generation", metadata.generation)

    -- "-" is the character after the comma.
    local pauseMarker = annotations["rollout-guard/pause"] or ""
    if spec.paused and pauseMarker >= '{"paused":true,' and pauseMarker < '{"paused":true-' then
      if guard.status == "True" and (hasRevisionTag or hasGenerationTag) then return newHealth("Degraded", "Aborted: " .. guard.message) end
      -- The change may be the fix, and even a brief Degraded would fail its sync.
      return newHealth("Progressing", "rollout-guard has paused it, and has yet to see the latest change. If the guard is not running: " ..
        "kubectl rollout resume deployment/" .. metadata.name .. " -n " .. (metadata.namespace or "default"))
    end
    if spec.paused then return newHealth("Suspended", "Deployment is paused") end

    local builtIn, isConditionCurrent = getBuiltInHealth(), hasRevisionTag
    -- A ReplicaSet whose creation failed has no revision.
    if findCondition("Progressing").reason == "ReplicaSetCreateError" then isConditionCurrent = hasGenerationTag end
    if (status.observedGeneration or 0) < (metadata.generation or 0) then
      builtIn = newProgressingHealth("observed deployment generation less than desired generation")
      -- While ReplicaSet creation fails, the controller does not advance observedGeneration.
      if findCondition("Progressing").reason ~= "ReplicaSetCreateError" then return builtIn end
    end
    if builtIn.status == "Healthy" or not isConditionCurrent then return builtIn end
    if guard.status == "True" and builtIn.status ~= "Degraded" then return newHealth("Degraded", guard.message) end
    return newHealth(builtIn.status, builtIn.message .. "; " .. guard.message)

  resource.customizations.health.apps_StatefulSet: |
    local metadata, spec, status = obj.metadata, obj.spec or {}, obj.status or {}
    local strategy = spec.updateStrategy or {}

    local function newHealth(code, ...)
      return { status = code, message = table.concat({ ... }) }
    end

    local observedGeneration, ready, updated = status.observedGeneration or 0, status.readyReplicas or 0, status.updatedReplicas or 0
    if observedGeneration == 0 or observedGeneration < (metadata.generation or 0) then
      return newHealth("Progressing", "Waiting for statefulset spec update to be observed...")
    end
    local allPodsReady, tag = ready >= (spec.replicas or 0), "[" .. (status.updateRevision or "") .. "]"

    local function getBuiltInHealth()
      if not allPodsReady then return newHealth("Progressing", "Waiting for ", spec.replicas - ready, " pods to be ready...") end
      if strategy.type == "RollingUpdate" and strategy.rollingUpdate then
        local partition = strategy.rollingUpdate.partition
        if spec.replicas and partition and updated < spec.replicas - partition then
          return newHealth("Progressing", "Waiting for partitioned roll out to finish: ", updated, " out of ", spec.replicas - partition, " new pods have been updated...")
        end
        return newHealth("Healthy", "partitioned roll out complete: ", updated, " new pods have been updated...")
      end
      if strategy.type == "OnDelete" then return newHealth("Healthy", "statefulset has ", ready, " ready pods") end
      if status.updateRevision ~= status.currentRevision then
        return newHealth("Progressing", "waiting for statefulset rolling update to complete ", updated, " pods at revision ", status.updateRevision or "", "...")
      end
      return newHealth("Healthy", "statefulset rolling update complete ", status.currentReplicas or 0, " pods at revision ", status.currentRevision or "", "...")
    end

    local builtIn = getBuiltInHealth()
    for _, guard in ipairs(status.conditions or {}) do
      -- A prefix test without the string library: "!" is the character after the space.
      local message = guard.message or ""
      if guard.type == "GuardStalled" and not allPodsReady and message >= tag .. " " and message < tag .. "!" then
        if guard.status == "True" then return newHealth("Degraded", message) end
        return newHealth(builtIn.status, builtIn.message, "; ", message)
      end
    end
    return builtIn

  resource.customizations.health.apps_DaemonSet: |
    local metadata, spec, status = obj.metadata, obj.spec or {}, obj.status or {}
    local strategy = spec.updateStrategy or {}

    local function newHealth(code, ...)
      return { status = code, message = table.concat({ ... }) }
    end

    if (status.observedGeneration or 0) < (metadata.generation or 0) then
      return newHealth("Progressing", "Waiting for rollout to finish: observed daemon set generation less than desired generation")
    end
    local desired, updated, available = status.desiredNumberScheduled or 0, status.updatedNumberScheduled or 0, status.numberAvailable or 0
    local allPodsReady = available >= desired and updated >= desired
    local tag = "[revision " .. ((metadata.annotations or {})["deprecated.daemonset.template.generation"] or "") .. "]"

    local function getBuiltInHealth()
      local waiting = 'Waiting for daemon set "' .. metadata.name .. '" rollout to finish: '
      if strategy.type == "OnDelete" then return newHealth("Healthy", "daemon set ", updated, " out of ", desired, " new pods have been updated") end
      if updated < desired then return newHealth("Progressing", waiting, updated, " out of ", desired, " new pods have been updated...") end
      if available < desired then return newHealth("Progressing", waiting, available, " of ", desired, " updated pods are available...") end
      return newHealth("Healthy")
    end

    local builtIn = getBuiltInHealth()
    for _, guard in ipairs(status.conditions or {}) do
      -- A prefix test without the string library: "!" is the character after the space.
      local message = guard.message or ""
      if guard.type == "GuardStalled" and not allPodsReady and message >= tag .. " " and message < tag .. "!" then
        if guard.status == "True" then return newHealth("Degraded", message) end
        return newHealth(builtIn.status, builtIn.message, "; ", message)
      end
    end
    return builtIn
