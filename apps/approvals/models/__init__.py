from apps.approvals.models.approvals import Alert, Approval, Assignment, Outcome, Sheet, Step
from apps.approvals.models.flows import Flow, FlowStep, StepRule

__all__ = ["Alert", "Approval", "Assignment", "Flow", "FlowStep", "Outcome", "Sheet", "Step", "StepRule"]
