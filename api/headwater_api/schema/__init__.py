"""The GraphQL schema, one module for each subject. `python -m headwater_api.schema` prints it."""

from typing import Any

import strawberry
from strawberry.schema.config import StrawberryConfig
from strawberry.tools import merge_types

from headwater_api.graphql.arguments import blank_arguments
from headwater_api.graphql.context import Info
from headwater_api.graphql.documents import ParsedOnce
from headwater_api.graphql.execution import QuickExecutor
from headwater_api.schema.admin.audit import AuditQueries
from headwater_api.schema.admin.pruning import PruningMutations
from headwater_api.schema.admin.tokens import TokenMutations, TokenQueries
from headwater_api.schema.assets.aliases import AliasMutations, AliasQueries
from headwater_api.schema.assets.cards import CardMutations, CardQueries
from headwater_api.schema.assets.search import AssetQueries
from headwater_api.schema.cases.case import CaseQueries
from headwater_api.schema.cases.changes import CaseMutations
from headwater_api.schema.cases.reasoning import ReasoningMutations
from headwater_api.schema.cases.reports import ReportMutations, ReportQueries
from headwater_api.schema.cases.uploads import UploadMutations, UploadQueries
from headwater_api.schema.health.channels import ChannelMutations, ChannelQueries
from headwater_api.schema.health.checks import CheckMutations, CheckQueries
from headwater_api.schema.health.diagnosis import DiagnosisQueries
from headwater_api.schema.health.incidents import IncidentMutations, IncidentQueries
from headwater_api.schema.health.monitor_changes import MonitorMutations, ProposalQueries
from headwater_api.schema.health.monitors import MonitorQueries
from headwater_api.schema.lineage.declarations import DeclarationMutations
from headwater_api.schema.lineage.impact import ImpactQueries
from headwater_api.schema.lineage.manual_edges import DrawingMutations
from headwater_api.schema.lineage.mapping import MappingMutations, MappingQueries
from headwater_api.schema.lineage.openlineage import OpenLineageQueries
from headwater_api.schema.lineage.surroundings import SurroundingsQueries
from headwater_api.schema.lineage.trace import TraceQueries
from headwater_api.schema.sensitive.blind_spots import BlindSpotQueries
from headwater_api.schema.sensitive.coverage import CoverageQueries
from headwater_api.schema.sensitive.exposure import ExposureQueries, LeadMutations
from headwater_api.schema.sensitive.labels import LabelMutations, LabelQueries
from headwater_api.schema.sensitive.value_searches import ValueSearchMutations, ValueSearchQueries
from headwater_api.schema.sources import SourceMutations, SourceQueries


class _Schema(strawberry.Schema):
    def process_errors(self, *_: Any, **__: Any) -> None:
        """Log nothing: Strawberry would log the query's text, which can hold a password."""


schema = _Schema(
    query=merge_types(
        "Query",
        (
            AssetQueries,
            TraceQueries,
            SurroundingsQueries,
            ExposureQueries,
            CoverageQueries,
            LabelQueries,
            BlindSpotQueries,
            SourceQueries,
            CaseQueries,
            ReportQueries,
            UploadQueries,
            AuditQueries,
            AliasQueries,
            TokenQueries,
            ImpactQueries,
            CardQueries,
            MappingQueries,
            MonitorQueries,
            ProposalQueries,
            CheckQueries,
            DiagnosisQueries,
            IncidentQueries,
            ChannelQueries,
            OpenLineageQueries,
            ValueSearchQueries,
        ),
    ),
    mutation=merge_types(
        "Mutation",
        (
            CaseMutations,
            ReasoningMutations,
            UploadMutations,
            ReportMutations,
            DrawingMutations,
            LabelMutations,
            LeadMutations,
            SourceMutations,
            AliasMutations,
            TokenMutations,
            CardMutations,
            MappingMutations,
            MonitorMutations,
            CheckMutations,
            IncidentMutations,
            ChannelMutations,
            DeclarationMutations,
            PruningMutations,
            ValueSearchMutations,
        ),
    ),
    config=StrawberryConfig(info_class=Info),
    extensions=[ParsedOnce],
    execution_context_class=QuickExecutor,
)
blank_arguments(schema._schema)
