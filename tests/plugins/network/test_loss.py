import pytest

from pitviper_plugins.network.architecture import built_in
from pitviper_plugins.network.training.sampler import Role

torch = pytest.importorskip("torch")
ARCHITECTURE = built_in("candidate")


def gradients(*labels):
    """Of the logits of each head, on a 320×320 crop."""
    from pitviper_plugins.network.training.loss import Loss

    sides = [640 // stride for stride in ARCHITECTURE.head_strides]
    predictions = [torch.zeros(1, 5, side, side, requires_grad=True) for side in sides]
    for values in predictions:
        values.data[:, 0] = -5
    Loss(ARCHITECTURE)(predictions, torch.tensor([labels]).float()).backward()
    return [values.grad[0, 0] for values in predictions]


@pytest.mark.parametrize(
    ("box", "head"),
    [((100, 100, 105, 112), 0), ((100, 100, 164, 126), 1), ((60, 10, 180, 310), 2)],
    ids=["tiny", "lying", "huge"],
)
def test_a_person_is_asked_of_the_head_for_their_size_near_their_centre(box, head):
    raised = [(gradient < 0).nonzero() for gradient in gradients([*box, Role.PERSON])]
    assert [len(cells) > 0 for cells in raised] == [index == head for index in range(3)]
    pitch = ARCHITECTURE.head_strides[head] / 2
    centre = torch.tensor([box[1] + box[3], box[0] + box[2]]) / 2
    assert ((raised[head] + 0.5) * pitch - centre).abs().max() <= 2.5 * pitch


def test_an_ignore_region_is_neither_person_nor_background():
    fine = gradients([160, 0, 320, 160, Role.IGNORED], [200, 40, 210, 64, Role.PERSON])[0]
    assert (fine[42:] > 0).all()
    assert not fine[20:40, 40:].any()
    assert fine[10:16, 50:52].min() < 0
