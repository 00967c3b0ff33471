"""The HTML report: `facts` reads the database, `verdict` judges, `charts` draws, and `page` puts them together."""
