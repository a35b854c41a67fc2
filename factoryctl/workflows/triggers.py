"""Pause and resume triggers."""

from factoryctl.plan import pause as pause_plans
from factoryctl.state.state import Command, Outcome
from factoryctl.workflows.apply import deployment
from factoryctl.workflows.approval import Approval
from factoryctl.workflows.operator import Operator
from factoryctl.workflows.session import Session
from factoryctl.workflows.trigger_control import WILL_RETRY, Switched, TriggerController, still_as_seen
from factoryctl.workflows.trigger_survey import running_partners


def pause(session: Session, operator: Operator, approval: Approval) -> Switched:
    with deployment(session, operator, Command.PAUSE, approval.lock_timeout) as opened:
        controller = TriggerController(opened)
        side = controller.survey()
        held = pause_plans.pause_of(side, opened.ledger.who)
        plan = pause_plans.stopping(side, Command.PAUSE)
        with still_as_seen((controller, side)):
            controller.show(plan, approval)
            if plan.has_changes or not controller.state.pause:
                approval.obtain(operator, f"Pause the triggers of {controller.environment.target}?")
        controller.ledger.pause(held)
        report = controller.carry_out(plan)
    if report.outcome is Outcome.COMPLETED:
        verdict = (
            f"The triggers of {controller.name} are paused until `{opened.advised('triggers', 'resume')}`."
        )
    else:
        verdict = "The pause is not complete. Pause again to finish it, or resume to undo it."
    return Switched(verdict, report.succeeded, [(controller.name, report)])


def resume(session: Session, operator: Operator, approval: Approval) -> Switched:
    with deployment(session, operator, Command.RESUME, approval.lock_timeout) as opened:
        controller, held = TriggerController(opened), opened.state.pause
        if held is None:
            return Switched(f"The triggers of {controller.name} are not paused.", True)
        side = controller.survey()
        wanted = side.wanted({*held.resume})
        rivals = {*running_partners(session), *filter(None, [held.rival])}
        plan = pause_plans.starting(side, Command.RESUME, wanted, held, rivals)
        with still_as_seen((controller, side)):
            question = f"Resume the triggers of {controller.environment.target}?"
            approval.obtain(operator, question, controller.show(plan, approval))
        report = controller.carry_out(plan)
        if report.interrupted:
            verdict = "The pause is still in force. Resume again to finish, or pause to undo."
        else:
            controller.release(report)
            verdict = f"The triggers of {controller.name} are resumed."
            verdict += "" if report.succeeded else f" {WILL_RETRY}"
    return Switched(verdict, report.succeeded, [(controller.name, report)])
