"""TF-IDF similarity between each factor's words and each guideline."""

from sklearn.feature_extraction.text import TfidfVectorizer

from roadwitness.context.text.guidelines import CORPUS, Guidelines
from roadwitness.values.driving import FACTORS

# A factor's query is its own name, and for some these further words.
MORE_WORDS = {
    "pedestrian": "edge room",
    "lead_braking": "brake lights",
    "lead_close": "following gap",
    "lead_closing": "slower speed",
    "heavy_vehicle": "truck bus",
    "red_light": "traffic",
    "yellow_light": "traffic",
    "road_bump": "pothole",
    "side_slip": "skid",
    "weather": "rain snow fog",
}


def fit() -> Guidelines:
    texts = CORPUS.read_text("utf-8").splitlines()
    vectorizer = TfidfVectorizer(stop_words="english")
    documents = vectorizer.fit_transform(texts)
    queries = vectorizer.transform(f"{name.replace('_', ' ')} {MORE_WORDS.get(name, '')}" for name in FACTORS)
    similarity = (queries @ documents.T).toarray().round(3).tolist()
    return Guidelines(texts, dict(zip(FACTORS, similarity, strict=True)))
