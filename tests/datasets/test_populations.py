import numpy as np
import pandas as pd
import pytest

from pisalab import InputError, load_sample


def test_countries_are_never_pooled_and_share_no_school(few, mean):
    both = pd.concat([few.assign(CNT="FIN"), few.assign(CNT="EST", PV1SCIE=few.PV1SCIE + 10)])
    with pytest.raises(InputError, match="one of EST, FIN"):
        load_sample(both)
    sample = load_sample(both, several=True)
    assert sample.groups().max() + 1 == 20
    for code, part in sample.populations().items():
        assert (part.country_code, mean(part)) == (code, mean(load_sample(both, country=code)))
        assert np.shares_memory(part.frame.ESCS.to_numpy(), sample.frame.ESCS.to_numpy())
    mixed = load_sample(both.sort_values("ESCS"), several=True).populations()["EST"]
    assert mean(mixed) == pytest.approx(mean(sample.populations()["EST"]))


def test_a_country_without_the_outcome_is_named(few):
    both = pd.concat([few.assign(CNT="FIN"), few.assign(CNT="ESP").filter(regex="^(?!PV)")])
    assert load_sample(both, several=True).without_outcome == ("ESP",)
    with pytest.raises(InputError, match=r"no science score \(SCIE\) for ESP"):
        load_sample(both, country="ESP")


def test_a_country_without_school_ids_keeps_its_students_and_its_errors(few, mean):
    both = pd.concat([few.assign(CNT="FIN"), few.assign(CNT="ISL", CNTSCHID=np.nan)])
    parts = load_sample(both, several=True).populations()
    assert mean(parts["ISL"]) == mean(parts["FIN"]) == mean(load_sample(both, country="ISL"))
    assert parts["ISL"].roles.group is None
    with pytest.raises(InputError, match="no row is left"):
        load_sample(both, country="ISL", group="CNTSCHID")


def test_the_country_column_is_an_assessments_alone_under_either_name(few, pupils):
    both = pd.concat([few.assign(CNT="FIN"), few.assign(CNT="EST")])
    sample = load_sample(both.rename(columns={"CNT": "country"}), several=True)
    assert list(sample.populations()) == ["EST", "FIN"]
    counts = pupils.assign(cnt=pupils.grade, room=pupils.index // 10)
    assert load_sample(counts, outcome="cnt", group="room").groups().max() + 1 == 20


def test_stacked_cycles_are_apart_each_in_its_own_design(few, mean):
    names = {"CNTSCHID": "SCHOOLID", "ST004D01T": "ST04Q01"}
    old = few.drop(columns=[f"PV{i}SCIE" for i in range(6, 11)]).rename(columns=names)
    old = old.rename(columns=lambda name: name.replace("FSTURWT", "FSTR"))
    old["SCHOOLID"] = old.SCHOOLID.map("{:07.0f}".format)
    both = pd.concat([old.assign(YEAR=2012), few.assign(YEAR=2015)])
    with pytest.raises(InputError, match="Set year to one of 2012, 2015"):
        load_sample(both)
    parts = load_sample(both, several=True).populations()
    assert [(name, part.year) for name, part in parts.items()] == [
        ("SYN 2012", 2012),
        ("SYN 2015", 2015),
    ]
    assert [*map(mean, parts.values())] == [mean(load_sample(old)), mean(load_sample(few))]
    assert mean(load_sample(both, year=2012)) == mean(load_sample(old))
    assert np.array_equal(parts["SYN 2012"].boy, few.ST004D01T == 2)
    assert load_sample(both, several=True).groups().max() == 19
    with pytest.raises(InputError, match="add a column YEAR"):
        load_sample(both.drop(columns="YEAR"), several=True)


def test_pisas_own_column_tells_the_cycles_and_repeated_ids_betray_them(few):
    few = few.assign(CNTSTUID=range(len(few)))
    both = pd.concat([few.assign(CYC="06MS"), few.assign(CYC="07MS")])
    assert list(load_sample(both, several=True).populations()) == ["SYN 2015", "SYN 2018"]
    with pytest.raises(InputError, match="CNTSTUID occurs twice"):
        load_sample(both.drop(columns="CYC"))


def test_learningtowers_names(few):
    frame = pd.DataFrame(
        {
            "year": 2003,
            "country": ["AUS", "AUS", "TUR", "TUR"],
            "school_id": ["00001", "00002", "00001", "00002"],
            "gender": ["female", "male"] * 2,
            "math": [400.5, 410.5, 420.5, 430.5],
            "science": 500.5,
            "stu_wgt": [1.5, 2.5, 3.5, 4.5],
        }
    )
    sample = load_sample(frame, several=True, outcome="MATH", by="country")
    assert (sample.groups().tolist(), sample.boy.tolist()) == ([0, 1, 2, 3], [0, 1, 0, 1])
    part = sample.populations()["TUR"]
    assert (part.year, part.subject, part.weights().tolist()) == (2003, "mathematics", [3.5, 4.5])
    assert load_sample(frame, country="AUS").outcome == "science"
    assert load_sample(few, by="gender").roles.by is None


@pytest.fixture
def timss():
    """Two schools of one student in each of 20 zones."""
    rng = np.random.default_rng(0)
    design = {"IDCNTRY": 792, "IDSCHOOL": range(40), "TOTWGT": 2.5, "ITSEX": [1, 2] * 20}
    design |= {"JKZONE": np.arange(40) // 2 + 1, "JKREP": [0, 1] * 20}
    draws = dict.fromkeys([f"BSMMAT0{i}" for i in range(1, 6)], rng.normal(500, 100, 40))
    others = {"BSMALG01": 500.5, "BSBGHER": rng.normal(10, 2, 40), "BSBG04": [1, 2, 3, 4, 5] * 8}
    return pd.DataFrame(design | draws | others)


@pytest.mark.parametrize(
    ("name", "year", "count"), [("bsgturm7", 2019, 40), ("bsgturm5", 2011, 20)]
)
def test_the_ieas_jackknife_is_built_from_its_zones(save, timss, mean, name, year, count):
    sample = load_sample(save(timss, f"{name}.csv"), outcome="MATH", country="TUR")
    y = timss.BSMMAT01
    assert mean(sample) == pytest.approx((y.mean(), np.linalg.norm(np.diff(y)[::2]) / 40))
    assert (sample.year, len(sample.roles.replicates), sample.country_code) == (year, count, "TUR")
    assert (sample.assessment, sample.unit) == ("TIMSS", "TIMSS points")
    assert (sample.level_limits, sample.predictors) == ((400, 475, 550, 625), ["BSBGHER"])
    assert np.array_equal(sample.boy, timss.ITSEX - 1)


def test_pirls_and_stacked_cycles_of_the_iea(timss, mean):
    pirls = timss.rename(columns=lambda name: name.replace("BSMMAT", "ASRREA"))
    both = pd.concat([pirls.assign(YEAR=2011), pirls.assign(YEAR=2016)])
    old, new = load_sample(both, several=True).populations().values()
    assert (old.assessment, old.subject) == ("PIRLS", "reading")
    assert (old.replication_method, new.replication_method) == ("jk2", "jk2-full")
    assert mean(old) == pytest.approx(mean(new))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"predictors": "BSMALG01"}, "subscales"),
        ({}, {"predictors": "JKZONE"}, "a weight or an id"),
        ({"BSBG04": 9}, {"predictors": "BSBG04"}, "set missing to BSBG04=9"),
        ({"BSBGHER": 999999}, {}, "set missing to BSBGHER=999999"),
        ({"JKREP": 9}, {}, "JKREP must be 0 or 1"),
    ],
)
def test_what_is_refused_in_timss(timss, change, options, message):
    timss.loc[0, [*change]] = [*change.values()]
    with pytest.raises(InputError, match=message):
        load_sample(timss, outcome="MATH", **options)


def test_timss_without_its_zones_has_no_standard_error(timss):
    sample = load_sample(timss.drop(columns="JKZONE"), outcome="MATH")
    _, problem = sample.replicate_weights()
    assert "JKZONE" in problem
