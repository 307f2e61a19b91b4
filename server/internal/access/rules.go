package access

import pb "berth.dev/berth/gen/berth/v1"

// rules says who may make each call. A method that is not here is refused.
var rules = map[string]rule{
	pb.AppServices_GetAppService_FullMethodName:      inEnvironment(Viewer),
	pb.AppServices_WaitAppService_FullMethodName:     inEnvironment(Viewer),
	pb.AppServices_ListAppServices_FullMethodName:    viewing,
	pb.AppServices_WatchAppServices_FullMethodName:   viewing,
	pb.AppServices_CreateAppService_FullMethodName:   inEnvironment(Deployer),
	pb.AppServices_ApplyAppService_FullMethodName:    inEnvironment(Deployer),
	pb.AppServices_UpdateAppService_FullMethodName:   inEnvironment(Deployer),
	pb.AppServices_DeleteAppService_FullMethodName:   inEnvironment(Deployer),
	pb.AppServices_ScaleAppService_FullMethodName:    inEnvironment(Deployer),
	pb.AppServices_RestartAppService_FullMethodName:  inEnvironment(Deployer),
	pb.AppServices_RollbackAppService_FullMethodName: inEnvironment(Deployer),
	pb.AppServices_AdvanceCanary_FullMethodName:      inEnvironment(Deployer),
	pb.AppServices_AbortCanary_FullMethodName:        inEnvironment(Deployer),
	pb.AppServices_PauseAppService_FullMethodName:    inEnvironment(Deployer),
	pb.AppServices_ResumeAppService_FullMethodName:   inEnvironment(Deployer),
	pb.AppServices_UndeleteAppService_FullMethodName: inEnvironment(Deployer),
	pb.AppServices_PromoteAppService_FullMethodName:  promoting,

	// Which environments a stored release spans is known only once it is read, so its handlers decide the rest.
	pb.Releases_CreateRelease_FullMethodName:   releasing(Deployer),
	pb.Releases_PlanRelease_FullMethodName:     releasing(Viewer),
	pb.Releases_GetRelease_FullMethodName:      somewhere,
	pb.Releases_ListReleases_FullMethodName:    somewhere,
	pb.Releases_WaitRelease_FullMethodName:     somewhere,
	pb.Releases_ApproveRelease_FullMethodName:  approving,
	pb.Releases_RejectRelease_FullMethodName:   approving,
	pb.Releases_CancelRelease_FullMethodName:   releasing(Deployer),
	pb.Releases_RollbackRelease_FullMethodName: releasing(Deployer),

	pb.Tasks_GetTask_FullMethodName:    inEnvironment(Viewer),
	pb.Tasks_ListTasks_FullMethodName:  inEnvironment(Viewer),
	pb.Tasks_WaitTask_FullMethodName:   inEnvironment(Viewer),
	pb.Tasks_CreateTask_FullMethodName: runningTask,
	pb.Tasks_CancelTask_FullMethodName: inEnvironment(Deployer),

	pb.History_ListRevisions_FullMethodName:        inEnvironment(Viewer),
	pb.History_GetRevision_FullMethodName:          inEnvironment(Viewer),
	pb.History_ListAppServiceEvents_FullMethodName: inEnvironment(Viewer),
	pb.History_ListEvents_FullMethodName:           viewing,

	pb.Instances_ListInstances_FullMethodName: inEnvironment(Viewer),
	pb.Instances_StreamLogs_FullMethodName:    inEnvironment(Deployer),
	pb.Instances_Exec_FullMethodName:          unreviewed("a shell"),
	pb.Instances_PortForward_FullMethodName:   unreviewed("a forwarded port"),

	pb.Secrets_GetSecret_FullMethodName:      inEnvironment(Viewer),
	pb.Secrets_ListSecrets_FullMethodName:    inEnvironment(Viewer),
	pb.Secrets_WaitSecret_FullMethodName:     inEnvironment(Viewer),
	pb.Secrets_ApplySecret_FullMethodName:    unreviewed("a change to a secret"),
	pb.Secrets_UpdateSecret_FullMethodName:   unreviewed("a change to a secret"),
	pb.Secrets_DeleteSecret_FullMethodName:   unreviewed("a change to a secret"),
	pb.Secrets_RollbackSecret_FullMethodName: unreviewed("a change to a secret"),
	pb.Secrets_RevokeSecret_FullMethodName:   unreviewed("a change to a secret"),

	// Even reading takes an admin, as a webhook's URL is often a secret.
	pb.Webhooks_GetWebhook_FullMethodName:          inEnvironment(Admin),
	pb.Webhooks_ListWebhooks_FullMethodName:        inEnvironment(Admin),
	pb.Webhooks_CreateWebhook_FullMethodName:       inEnvironment(Admin),
	pb.Webhooks_UpdateWebhook_FullMethodName:       inEnvironment(Admin),
	pb.Webhooks_DeleteWebhook_FullMethodName:       inEnvironment(Admin),
	pb.Webhooks_RotateWebhookSecret_FullMethodName: inEnvironment(Admin),
	pb.Webhooks_ListDeliveries_FullMethodName:      inEnvironment(Admin),
	pb.Webhooks_Redeliver_FullMethodName:           inEnvironment(Admin),

	pb.Environments_GetEnvironment_FullMethodName:      inEnvironment(Viewer),
	pb.Environments_ListEnvironments_FullMethodName:    somewhere,
	pb.Environments_CreateEnvironment_FullMethodName:   everywhere(Admin),
	pb.Environments_UpdateEnvironment_FullMethodName:   everywhere(Admin),
	pb.Environments_DeleteEnvironment_FullMethodName:   deleting,
	pb.Environments_ForkEnvironment_FullMethodName:     inEnvironment(Deployer),
	pb.Environments_FreezeEnvironment_FullMethodName:   inEnvironment(Admin),
	pb.Environments_UnfreezeEnvironment_FullMethodName: inEnvironment(Admin),

	pb.Clusters_GetCluster_FullMethodName:         everywhere(Viewer),
	pb.Clusters_ListClusters_FullMethodName:       everywhere(Viewer),
	pb.Clusters_CreateCluster_FullMethodName:      everywhere(Admin),
	pb.Clusters_UpdateCluster_FullMethodName:      everywhere(Admin),
	pb.Clusters_DeleteCluster_FullMethodName:      everywhere(Admin),
	pb.Clusters_MarkClusterRebuilt_FullMethodName: everywhere(Admin),
	pb.Clusters_MarkClusterGone_FullMethodName:    everywhere(Admin),

	pb.Recovery_PlanRecovery_FullMethodName:      everywhere(Admin),
	pb.Recovery_RecoverAppService_FullMethodName: everywhere(Admin),
	pb.Recovery_GetRestore_FullMethodName:        everywhere(Admin),
	pb.Recovery_AcceptRestore_FullMethodName:     everywhere(Admin),

	pb.Tokens_GetToken_FullMethodName:           auditing,
	pb.Tokens_ListTokens_FullMethodName:         auditing,
	pb.Tokens_CreateToken_FullMethodName:        administering,
	pb.Tokens_RevokeToken_FullMethodName:        administering,
	pb.Tokens_RevokeIssuedTokens_FullMethodName: administering,
	pb.Tokens_ListGrants_FullMethodName:         auditing,

	pb.Identity_GetCaller_FullMethodName: anyone,
	pb.SyncService_Sync_FullMethodName:   syncing,
	pb.Tunnels_Attach_FullMethodName:     syncing,
}

// NeedsNoToken reports whether one of Berth's methods is open to all. An offer proves itself by its ticket.
func NeedsNoToken(method string) bool {
	return method == pb.Identity_GetLoginOptions_FullMethodName || method == pb.Tunnels_Offer_FullMethodName
}
